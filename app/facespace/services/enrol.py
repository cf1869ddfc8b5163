"""Add a face to a gallery."""

import json
from dataclasses import dataclass
from typing import Any

from facespace.errors import InvalidError
from facespace.services import features, uploads
from facespace.services.context import Context
from facespace.services.people import Who, checked_label, checked_metadata
from facespace.services.probes import FLAWS, Probe
from facespace.services.specs import BUILT_IN, Spec
from facespace.services.uploads import Upload
from facespace.services.views import NamedCandidate
from facespace.storage import faces, galleries, people
from facespace.storage.database import Transaction
from facespace.vision import embed
from facespace.vision.locate import LocatedFace


@dataclass(frozen=True)
class Enrolment:
    """`resembles` is who identify would have named instead of the person given."""

    face: faces.Face
    located: LocatedFace
    face_created: bool
    person_created: bool
    resembles: NamedCandidate | None
    warnings: list[str]


def enrol(
    context: Context, name: str, upload: Upload, who: Who, metadata: dict[str, Any] | None
) -> Enrolment:
    """Store the face for the person, who is created if the label is new.

    `metadata` adds to the person's own, key by key. A repeat returns the face already stored.
    """
    with context.views.open(name) as (_, view):
        gallery, active = view.gallery, view.spec
    located = uploads.one_face(context, upload, gallery, "image")
    crop, probe = located.crop, Probe(context, name, located)
    embedding = probe.embedding(BUILT_IN) if context.networks.get() else None
    flaw = embedding.flaw if embedding else None
    if flaw and crop.located == "detected":
        raise InvalidError(
            "low_quality",
            f"This face cannot be told from others: {FLAWS[flaw]}. Send a clearer photo.",
            flaw=flaw,
        )

    digest, stored = crop.digest, faces.StoredCrop(*crop.encode())
    derived = {embed.KEY: embed.to_bytes(embedding)} if embedding else {}
    if active.pixels and probe.fits(active):
        derived[active.usable.key] = features.pixels_of(stored, active.pixels.extractor)
    resembles = _other_match(context, name, probe, who) if derived else None

    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        person_id, created, changed = _settle_person(context, tx, gallery.id, who, metadata)
        face_id = repeat = faces.find_repeat(tx, person_id, digest)
        if face_id is None:
            face_id = faces.add(tx, gallery.id, person_id, crop.located, digest, flaw, stored)
            for key, data in derived.items():
                faces.cache_features(tx, key, {face_id: data})
        if repeat is None or changed:
            galleries.log(tx, gallery.id, "enrol", [person_id])
        face = faces.get(tx, gallery.id, face_id)

    warnings = _warnings(probe, active, flaw, resembles)
    return Enrolment(face, located, repeat is None, created, resembles, warnings)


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


def _other_match(context: Context, name: str, probe: Probe, who: Who) -> NamedCandidate | None:
    with context.views.open(name) as (tx, view):
        spec = view.spec
        if not (spec.pixels or context.networks.get()) or not probe.fits(spec) or probe.flaw(spec):
            return None
        nearest = view.search(probe.features(spec))[:1]
        person = who.find(tx, view.gallery.id)
        if not nearest or (person and person.id == nearest[0].person_id):
            return None
        return nearest[0] if view.accepts(nearest[0].distance) else None


def _warnings(
    probe: Probe, active: Spec, flaw: embed.Flaw | None, resembles: NamedCandidate | None
) -> list[str]:
    warnings = []
    if active.pixels and not probe.fits(active):
        wanted = active.pixels.framing
        warnings.append(
            f"The face is stored, but the active model cannot match it: the model's faces came "
            f"with {wanted}, and this one did not. Enrol it again with {wanted}, or train with "
            f"framing {probe.face.crop.framing}."
        )
    if flaw:
        warnings.append(f"The face is of low quality and serves pixel models only: {FLAWS[flaw]}.")
    if resembles:
        warnings.append(
            f"The face matches {resembles.label} better than the label given. If they are one "
            "person, merge the two. If the label is wrong, move the face."
        )
    return warnings
