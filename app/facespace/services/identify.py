"""Say who a face is, or whether it is who it claims to be."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from facespace.errors import ConflictError, InvalidError, NotFoundError, weights_unavailable
from facespace.services.context import Context
from facespace.services.people import Who
from facespace.services.specs import Spec, Strictness
from facespace.services.uploads import Upload, locate
from facespace.services.views import View
from facespace.storage.database import Transaction
from facespace.vision.locate import LocatedFace
from facespace.vision.pixels import Pixels
from facespace_models.knn import distances

Reason = Literal["too_far", "low_quality", "empty_gallery"]


@dataclass(frozen=True)
class NamedCandidate:
    person_id: str
    label: str
    distance: float
    weight: float


@dataclass(frozen=True)
class Identification:
    """The first candidate is the answer, unless there is a `reason` to give no name."""

    face: LocatedFace
    candidates: list[NamedCandidate]
    threshold: float
    reason: Reason | None
    model_id: str
    spec: Spec


@dataclass(frozen=True)
class Verification:
    match: bool
    distance: float
    threshold: float
    model_id: str
    spec: Spec


def identify(context: Context, name: str, upload: Upload, asked: Strictness) -> Identification:
    face = locate(upload, context.settings)
    with _trained(context, name) as (_, view):
        candidates = [
            NamedCandidate(c.person, view.labels[c.person], _shown(c.distance), _shown(c.weight))
            for c in view.index.search(view.encoder.probe(_pixels(face, view.spec)))
        ]
        threshold = view.threshold(asked)
    reason: Reason | None = "empty_gallery"
    if candidates:
        reason = None if candidates[0].distance <= threshold else "too_far"
    return Identification(face, candidates, threshold, reason, view.model_id, view.spec)


def verify(
    context: Context, name: str, upload: Upload, claim: Who | Upload, asked: Strictness
) -> Verification:
    """Compare a face with an enrolled person or with a second image."""
    face = locate(upload, context.settings)
    other = locate(claim, context.settings) if isinstance(claim, Upload) else claim
    with _trained(context, name) as (tx, view):
        probe = view.encoder.probe(_pixels(face, view.spec))
        if isinstance(other, Who):
            distance = view.index.distance(probe, _claimed(tx, view, other))
        else:
            second = view.encoder.enrolled(_pixels(other, view.spec)[None])
            distance = float(distances(probe, [second], view.spec.k)[0])
        threshold = view.threshold(asked)
    distance = _shown(distance)
    return Verification(distance <= threshold, distance, threshold, view.model_id, view.spec)


@contextmanager
def _trained(context: Context, name: str) -> Iterator[tuple[Transaction, View]]:
    with context.views.open(name) as (tx, view):
        if view is None:
            raise weights_unavailable(
                "This gallery has no trained model yet, and the built-in one",
                f"Enrol faces with eyes or cropped=true, then POST /v1/galleries/{name}/train.",
            )
        yield tx, view


def _claimed(tx: Transaction, view: View, who: Who) -> str:
    person = who.find(tx, view.gallery.id)
    if person is None:
        raise NotFoundError("person_not_found", "Nobody here has that label. Enrol them first.")
    if person.id not in view.index:
        raise ConflictError(
            "no_usable_faces",
            f"This person has no face that the active model can use. "
            f"Enrol one with {view.spec.framing}.",
        )
    return person.id


def _pixels(face: LocatedFace, spec: Spec) -> Pixels:
    if face.crop.framing != spec.framing:
        raise InvalidError(
            "framing_mismatch",
            f"The active model's faces came with {spec.framing} and this one came with "
            f"{face.crop.framing}, so their pixels do not line up. Send it with {spec.framing}.",
        )
    return spec.extractor.extract(face.crop)


def _shown(value: float) -> float:
    """Decide on the number that the caller sees, so that the two never disagree."""
    return round(value, 4)
