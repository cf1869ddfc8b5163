"""Look up and move faces."""

from typing import cast

from facespace.services.context import Context
from facespace.services.probes import FaceProbe
from facespace.storage import faces, feature_cache, galleries, people
from facespace.storage.faces import Face, StoredCrop
from facespace.storage.rows import Cursor, Page
from facespace.vision import embed
from facespace.vision.locate import Crop, LocatedFace


def page(
    context: Context, name: str, cursor: Cursor, person_id: str | None, label: str | None
) -> Page[Face]:
    with context.database.read() as tx:
        return faces.page(tx, galleries.get(tx, name).id, cursor, person_id, label)


def numbered(
    context: Context, name: str, label: str | None, skip: int, limit: int
) -> tuple[list[Face], int]:
    """Some of the gallery's or one label's faces by position, and how many there are in all."""
    with context.database.read() as tx:
        gallery_id = galleries.get(tx, name).id
        if label is None:
            return faces.numbered(tx, gallery_id, None, skip, limit), faces.count(tx, gallery_id)
        if person := people.find(tx, gallery_id, label):
            return faces.numbered(tx, gallery_id, person.id, skip, limit), person.face_count
    return [], 0


def get(context: Context, name: str, face_id: str) -> Face:
    with context.database.read() as tx:
        return faces.get(tx, galleries.get(tx, name).id, face_id)


def crop(context: Context, name: str, face_id: str) -> StoredCrop:
    with context.database.read() as tx:
        stored = faces.crop(tx, faces.get(tx, galleries.get(tx, name).id, face_id).id)
    assert stored is not None, "a face and its crop are written together"
    return stored


def as_probe(context: Context, name: str, face_id: str) -> tuple[Face, FaceProbe]:
    with context.database.read() as tx:
        face = faces.get(tx, galleries.get(tx, name).id, face_id)
        stored = faces.crop(tx, face.id)
        cached = feature_cache.cached_features(tx, embed.KEY, face.id)
    assert stored is not None, "a face and its crop are written together"
    decoded = Crop.decode(stored.image, stored.landmarks)
    embedding = embed.restored(cached, cast(embed.Flaw | None, face.flaw)) if cached else None
    return face, FaceProbe(LocatedFace.of_whole(decoded, decoded.image.size), embedding)


def move(context: Context, name: str, face_id: str, person_id: str) -> Face:
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        face = faces.get(tx, gallery.id, face_id)
        faces.move(tx, face.id, people.get(tx, gallery.id, person_id).id)
        galleries.log(tx, gallery.id, "move_face", [face.person_id, person_id])
        return faces.get(tx, gallery.id, face.id)
