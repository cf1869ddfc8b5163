"""Add a face to a gallery."""

import json
from dataclasses import dataclass
from typing import Any

from facespace.services import features
from facespace.services.context import Context
from facespace.services.people import Who, checked_label, checked_metadata
from facespace.services.specs import Spec
from facespace.services.uploads import Upload, locate
from facespace.storage import faces, galleries, models, people
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.vision.locate import LocatedFace
from facespace.vision.pixels import PixelExtractor


@dataclass(frozen=True)
class Enrolment:
    face: faces.Face
    located: LocatedFace
    face_created: bool
    person_created: bool
    warnings: list[str]


def enrol(
    context: Context, name: str, upload: Upload, who: Who, metadata: dict[str, Any] | None
) -> Enrolment:
    """Store the face for the person, who is created if the label is new.

    `metadata` adds to the person's own, key by key. A repeat returns the face already stored.
    """
    located = locate(upload, context.settings)
    crop = located.crop
    digest = crop.digest
    stored = faces.StoredCrop(*crop.encode(), crop.eyes and {"eyes": crop.eyes})

    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        person = who.find(tx, gallery.id)
        known = person.metadata if person else {}
        merged = checked_metadata({**known, **metadata}, context.settings) if metadata else known
        metadata_changed = json.dumps(merged) != json.dumps(known)  # to Python, 1 equals true
        if person is None:
            label = checked_label(who.label or "", context.settings)
            person_id = people.add(tx, gallery.id, label, merged)
        else:
            person_id = person.id
            if metadata_changed:
                people.update(tx, person_id, person.label, merged)

        active = _active_spec(tx, gallery)
        face_id = repeat = faces.find_repeat(tx, person_id, digest)
        if face_id is None:
            face_id = faces.add(tx, gallery.id, person_id, crop.framing, digest, stored)
            extractor = active.extractor if active else PixelExtractor()
            faces.cache_features(
                tx, extractor.key, {face_id: features.from_crop(stored, extractor)}
            )
        if repeat is None or metadata_changed:
            galleries.log(tx, gallery.id, "enrol", [person_id])
        face = faces.get(tx, gallery.id, face_id)

    warnings = []
    if active and active.framing != crop.framing:
        warnings.append(
            f"The face is stored, but the active model cannot match it: the model's faces came "
            f"with {active.framing}, and this one with {crop.framing}. Enrol it again with "
            f"{active.framing}, or train with framing {crop.framing}."
        )
    return Enrolment(face, located, repeat is None, person is None, warnings)


def _active_spec(tx: Transaction, gallery: Gallery) -> Spec | None:
    if gallery.active_model_id is None:
        return None
    return Spec.from_json(models.get(tx, gallery.id, gallery.active_model_id).spec)
