"""Add a face to a gallery."""

import json
from dataclasses import dataclass
from typing import Any

from facespace.errors import InvalidError
from facespace.services import features, uploads
from facespace.services.context import Context
from facespace.services.people import Who, checked_label, checked_metadata
from facespace.services.probes import FaceProbe
from facespace.services.specs import BUILT_IN, Spec
from facespace.services.uploads import Upload
from facespace.services.view import NamedCandidate, View
from facespace.storage import faces, feature_cache, galleries, people
from facespace.storage.database import Transaction
from facespace.vision import embed
from facespace.vision.locate import MIN_FACE_WIDTH, LocatedFace

_FLAWS: dict[embed.Flaw, str] = {
    "too_small": f"it is under {MIN_FACE_WIDTH} pixels wide",
    "blurred": "it is blurred, or was enlarged from too few pixels",
    "indistinct": "it is too pixelated, dark, noisy or covered",
    "no_face": "no face was found in the image",
}


@dataclass(frozen=True)
class Enrolment:
    """`resembles` is who identify would have named instead of the person given."""

    face: faces.Face
    located: LocatedFace
    face_created: bool
    person_created: bool
    resembles: NamedCandidate | None
    warnings: list[str]


def store(
    context: Context, name: str, probe: FaceProbe, who: Who, metadata: dict[str, Any] | None
) -> Enrolment:
    """Store an examined face for the person, who is created if the label is new.

    `metadata` adds to the person's own, key by key. A repeat returns the face already stored.
    """
    crop, flaw = probe.face.crop, probe.flaw(BUILT_IN)
    with context.views.open(name) as view:
        active, resembles = view.spec, _other_match(view, probe, who)
    digest, stored = crop.digest, faces.StoredCrop(*crop.encode())
    derived = {embed.KEY: embed.to_bytes(probe.embedding)} if probe.embedding else {}
    if active.pixels and probe.fits(active):
        derived[active.usable.key] = features.pixels_of(stored, active.pixels.extractor)

    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        person_id, created, changed = _settle_person(context, tx, gallery.id, who, metadata)
        face_id = repeat = faces.find_repeat(tx, person_id, digest)
        if face_id is None:
            face_id = faces.add(tx, gallery.id, person_id, crop.located, digest, flaw, stored)
            for key, data in derived.items():
                feature_cache.cache_features(tx, key, {face_id: data})
        if repeat is None or changed:
            galleries.log(tx, gallery.id, "enrol", [person_id])
        face = faces.get(tx, gallery.id, face_id)

    warnings = warnings_about(probe, active, resembles)
    return Enrolment(face, probe.face, repeat is None, created, resembles, warnings)


def examine(context: Context, name: str, upload: Upload) -> FaceProbe:
    """The face that is meant, or the refusal that enrolling it would get."""
    probe = FaceProbe(uploads.one_face(context, upload, name, "image"))
    if networks := context.networks.get():
        probe.embed(networks)
    flaw = probe.flaw(BUILT_IN)
    if flaw and probe.face.crop.located == "detected":
        raise InvalidError(
            "low_quality",
            f"This face cannot be told from others: {_FLAWS[flaw]}. Send a clearer photo.",
            flaw=flaw,
        )
    return probe


def _settle_person(
    context: Context, tx: Transaction, gallery_id: str, who: Who, metadata: dict[str, Any] | None
) -> tuple[str, bool, bool]:
    """Return the person's id, whether they are new, and whether their metadata changed."""
    person = who.find(tx, gallery_id)
    known = person.metadata if person else {}
    merged = checked_metadata({**known, **metadata}, context.settings) if metadata else known
    if person is None:
        label = checked_label(who.label or "", context.settings)
        return people.add(tx, gallery_id, label, merged), True, False
    if changed := json.dumps(merged) != json.dumps(known):  # to Python, 1 equals true
        people.update(tx, person.id, person.label, merged)
    return person.id, False, changed


def _other_match(view: View, probe: FaceProbe, who: Who) -> NamedCandidate | None:
    if not probe.fits(view.spec) or probe.flaw(view.spec):
        return None
    nearest = next(iter(view.search(probe.features(view.spec))), None)
    if nearest is None or who.names(nearest.person_id, nearest.label):
        return None
    tightness = view.tightness(probe, nearest.person_id)
    return nearest if view.accepts(nearest.distance, tightness) else None


def warnings_about(probe: FaceProbe, active: Spec, resembles: NamedCandidate | None) -> list[str]:
    warnings = []
    if active.pixels and not probe.fits(active):
        wanted = active.pixels.framing
        warnings.append(
            f"The active model cannot match this face: the model's faces came with {wanted}, and "
            f"this one did not. Enrol it with {wanted}, or train with framing "
            f"{probe.face.crop.framing}."
        )
    if flaw := probe.flaw(BUILT_IN):
        warnings.append(f"The face is of low quality and serves pixel models only: {_FLAWS[flaw]}.")
    if resembles:
        warnings.append(
            f"The face matches {resembles.label} better than the label given. If they are one "
            "person, merge the two. If the label is wrong, move the face."
        )
    return warnings
