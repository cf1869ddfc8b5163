"""Say who a face is, or whether it is who it claims to be."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from facespace import metrics
from facespace.errors import ConflictError, UnavailableError
from facespace.services import backfill, people, uploads
from facespace.services.context import Context
from facespace.services.people import Who
from facespace.services.probes import FaceProbe, Probe
from facespace.services.specs import Spec, Strictness
from facespace.services.uploads import Upload
from facespace.services.view import NamedCandidate, View, shown
from facespace_models.arrays import Floats

Reason = Literal["too_far", "low_quality", "empty_gallery"]

CANDIDATES = 5
_BACKFILL_SECONDS = 20


@dataclass(frozen=True)
class Asked:
    """A request's strictness. Unless it `may_loosen`, the threshold in force is its limit."""

    strictness: Strictness
    may_loosen: bool = True

    def threshold(self, at: Callable[[Strictness], float]) -> float:
        wanted = at(self.strictness)
        return wanted if self.may_loosen else min(wanted, at(Strictness()))


@dataclass(frozen=True)
class Answer[Probed: Probe]:
    """The first candidate is the answer, unless there is a `reason` to give no name."""

    probe: Probed
    candidates: list[NamedCandidate]
    threshold: float
    reason: Reason | None


@dataclass(frozen=True)
class Identification[Probed: Probe]:
    answers: list[Answer[Probed]]
    model_id: str
    spec: Spec


@dataclass(frozen=True)
class Verification:
    """It is a match unless there is a `reason`."""

    reason: Reason | None
    distance: float
    threshold: float
    model_id: str
    spec: Spec


def identify(
    context: Context, name: str, upload: Upload, asked: Asked
) -> Identification[FaceProbe]:
    probes = [FaceProbe(face) for face in uploads.all_faces(context, upload, name)]
    return search(context, name, probes, asked)


def search[Probed: Probe](
    context: Context, name: str, probes: Sequence[Probed], asked: Asked, most: int = CANDIDATES
) -> Identification[Probed]:
    """Each probe gets at most `most` candidates."""
    with ready(context, name, probes) as view:
        answers = [answer(view, probe, asked, most) for probe in probes]
    for each in answers:
        metrics.verdicts.labels(each.reason or "named").inc()
    return Identification(answers, view.model_id, view.spec)


def verify(
    context: Context, name: str, upload: Upload, claim: Who | Upload, asked: Asked
) -> Verification:
    """Compare a face with an enrolled person or with a second image."""
    probe = FaceProbe(uploads.one_face(context, upload, name, "image"))
    if isinstance(claim, Upload):
        other = FaceProbe(uploads.one_face(context, claim, name, "other"))
        return compare(context, name, [probe], other, asked)[0]
    person_id = people.get(context, name, claim).id
    with ready(context, name, [probe]) as view:
        signatures, tightness = _faces_of(view, person_id), view.tightness(probe, person_id)
        return _one_to_one(view, [probe], signatures, tightness, asked)


def compare(
    context: Context, name: str, probes: Sequence[Probe], other: Probe, asked: Asked
) -> list[Verification]:
    """Verify each of the probes against one other face."""
    with ready(context, name, [*probes, other]) as view:
        signatures = view.encoder.enrolled(other.features(view.spec)[None])
        return [
            _one_to_one(
                view, [probe, other], signatures, min(probe.tightness, other.tightness), asked
            )
            for probe in probes
        ]


def _one_to_one(
    view: View, probes: list[Probe], signatures: Floats, tightness: float, asked: Asked
) -> Verification:
    """The first of the probes is measured, and none may have a flaw."""
    views = view.encoder.probe(probes[0].features(view.spec))
    distance = shown(view.index.distance(views, signatures))
    threshold = asked.threshold(
        lambda strictness: view.one_to_one_threshold(strictness, tightness, len(signatures))
    )
    reason = _reason(view, probes, distance, threshold)
    return Verification(reason, distance, threshold, view.model_id, view.spec)


def answer[Probed: Probe](
    view: View, probe: Probed, asked: Asked, most: int = CANDIDATES
) -> Answer[Probed]:
    candidates = view.search(probe.features(view.spec), most)
    distance, tightness = None, 0.0
    if candidates:
        distance = candidates[0].distance
        tightness = view.tightness(probe, candidates[0].person_id)
    threshold = asked.threshold(lambda strictness: view.threshold(strictness, tightness))
    return Answer(probe, candidates, threshold, _reason(view, [probe], distance, threshold))


def _reason(
    view: View, probes: list[Probe], distance: float | None, threshold: float
) -> Reason | None:
    if any(probe.flaw(view.spec) for probe in probes):
        return "low_quality"
    if distance is None:
        return "empty_gallery"
    return None if distance <= threshold else "too_far"


@contextmanager
def ready(
    context: Context, name: str, probes: Sequence[Probe], model_id: str | None = None
) -> Iterator[View]:
    """Open the gallery once the probes and all its faces have the features that its model needs.

    An answer from part of the gallery could give a relative's name to someone who is missing.
    """
    deadline = time.monotonic() + _BACKFILL_SECONDS
    while True:
        with context.views.open(name, model_id) as view:
            spec, incomplete = view.spec, bool(view.waiting)
            if spec.pixels or (not incomplete and all(probe.fits(spec) for probe in probes)):
                yield view
                return
        needy = "This model" if model_id else "The active model"
        if not model_id and not view.gallery.active_model_id:
            needy = "This gallery has no trained model yet, and the built-in one"
        networks = context.networks.require(
            needy,
            "Without them, enrol faces with eyes or cropped=true, then POST "
            f"/v1/galleries/{name}/train.",
        )
        for left in backfill.steps(context, networks, view.gallery.id) if incomplete else ():
            if time.monotonic() > deadline:
                raise UnavailableError(
                    "embeddings_pending",
                    f"Up to {left:,} faces that were enrolled without weights are still getting "
                    "their embeddings. Try again shortly.",
                )
        for probe in probes:
            probe.embed(networks)


def _faces_of(view: View, person_id: str) -> Floats:
    if person_id not in view.index:
        pixels = view.spec.pixels
        raise ConflictError(
            "no_usable_faces",
            "This person has no face that the active model can use. "
            + (f"Enrol one with {pixels.framing}." if pixels else "Enrol a clear photo."),
        )
    return view.index[person_id]
