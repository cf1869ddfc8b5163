"""Look up and move faces."""

from facespace.services.context import Context
from facespace.storage import faces, galleries, people
from facespace.storage.faces import Face, StoredCrop
from facespace.storage.rows import Cursor, Page


def page(
    context: Context, name: str, cursor: Cursor, person_id: str | None, label: str | None
) -> Page[Face]:
    with context.database.read() as tx:
        return faces.page(tx, galleries.get(tx, name).id, cursor, person_id, label)


def get(context: Context, name: str, face_id: str) -> Face:
    with context.database.read() as tx:
        return faces.get(tx, galleries.get(tx, name).id, face_id)


def crop(context: Context, name: str, face_id: str) -> StoredCrop:
    with context.database.read() as tx:
        stored = faces.crop(tx, faces.get(tx, galleries.get(tx, name).id, face_id).id)
    assert stored is not None, "a face and its crop are written together"
    return stored


def move(context: Context, name: str, face_id: str, person_id: str) -> Face:
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        face = faces.get(tx, gallery.id, face_id)
        faces.move(tx, face.id, people.get(tx, gallery.id, person_id).id)
        galleries.log(tx, gallery.id, "move_face", [face.person_id, person_id])
        return faces.get(tx, gallery.id, face.id)
