"""Say who a face is, or whether it is who it claims to be."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from facespace.errors import ConflictError, NotFoundError, UnavailableError
from facespace.services import backfill, uploads
from facespace.services.context import Context
from facespace.services.people import Who
from facespace.services.probes import Probe
from facespace.services.specs import Spec, Strictness
from facespace.services.uploads import Upload
from facespace.services.view import NamedCandidate, View, shown
from facespace.storage import galleries
from facespace.vision.locate import LocatedFace
from facespace_models.arrays import Floats

Reason = Literal["too_far", "low_quality", "empty_gallery"]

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
class Answer:
    """The first candidate is the answer, unless there is a `reason` to give no name."""

    face: LocatedFace
    candidates: list[NamedCandidate]
    threshold: float
    reason: Reason | None


@dataclass(frozen=True)
class Identification:
    answers: list[Answer]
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


def identify(context: Context, name: str, upload: Upload, asked: Asked) -> Identification:
    probes = [Probe(face) for face in uploads.all_faces(context, upload, name)]
    with ready(context, name, probes) as view:
        answers = [answer(view, probe, asked) for probe in probes]
    return Identification(answers, view.model_id, view.spec)


def verify(
    context: Context, name: str, upload: Upload, claim: Who | Upload, asked: Asked
) -> Verification:
    """Compare a face with an enrolled person or with a second image."""
    sent = {"image": upload, "other": claim} if isinstance(claim, Upload) else {"image": upload}
    probes = [Probe(uploads.one_face(context, each, name, field)) for field, each in sent.items()]
    person_id = _claimed(context, name, claim) if isinstance(claim, Who) else None
    with ready(context, name, probes) as view:
        probe = view.encoder.probe(probes[0].features(view.spec))
        if person_id:
            signatures, tightness = _faces_of(view, person_id), view.tightness(probes[0], person_id)
        else:
            signatures = view.encoder.enrolled(probes[1].features(view.spec)[None])
            tightness = min(each.tightness for each in probes)
        distance = shown(view.index.distance(probe, signatures))
        threshold = asked.threshold(
            lambda strictness: view.one_to_one_threshold(strictness, tightness, len(signatures))
        )
        reason = _reason(view, probes, distance, threshold)
    return Verification(reason, distance, threshold, view.model_id, view.spec)


def answer(view: View, probe: Probe, asked: Asked) -> Answer:
    candidates = view.search(probe.features(view.spec))
    distance, tightness = None, 0.0
    if candidates:
        distance = candidates[0].distance
        tightness = view.tightness(probe, candidates[0].person_id)
    threshold = asked.threshold(lambda strictness: view.threshold(strictness, tightness))
    return Answer(probe.face, candidates, threshold, _reason(view, [probe], distance, threshold))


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
    context: Context, name: str, probes: list[Probe], model_id: str | None = None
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


def _claimed(context: Context, name: str, who: Who) -> str:
    with context.database.read() as tx:
        person = who.find(tx, galleries.get(tx, name).id)
    if person is None:
        raise NotFoundError("person_not_found", "Nobody here has that label. Enrol them first.")
    return person.id


def _faces_of(view: View, person_id: str) -> Floats:
    if person_id not in view.index:
        pixels = view.spec.pixels
        raise ConflictError(
            "no_usable_faces",
            "This person has no face that the active model can use. "
            + (f"Enrol one with {pixels.framing}." if pixels else "Enrol a clear photo."),
        )
    return view.index[person_id]
