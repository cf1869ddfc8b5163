"""Delete faces, people and galleries."""

from collections.abc import Collection

from facespace.services import galleries as gallery_service
from facespace.services.context import Context
from facespace.services.people import Who
from facespace.services.traces import erasing
from facespace.storage import faces, galleries, people
from facespace.storage.database import Transaction
from facespace.storage.faces import Face
from facespace.storage.people import Person


def delete_face(context: Context, name: str, face_id: str) -> Face:
    with erasing(context, name) as tx:
        gallery_id = galleries.get(tx, name).id
        face = faces.get(tx, gallery_id, face_id)
        _delete_faces(tx, gallery_id, [face])
    return face


def delete_faces(context: Context, name: str, face_ids: Collection[str]) -> list[Face]:
    """An unknown id is skipped."""
    with erasing(context, name) as tx:
        gallery_id = galleries.get(tx, name).id
        if found := faces.among(tx, gallery_id, face_ids):
            _delete_faces(tx, gallery_id, found)
    return found


def delete_person(context: Context, name: str, who: Who) -> Person:
    """Return the person as they were."""
    with erasing(context, name) as tx:
        gallery_id = galleries.get(tx, name).id
        person = who.get(tx, gallery_id)
        people.delete(tx, person.id)
        galleries.log(tx, gallery_id, "delete_person", [person.id])
    return person


def delete_everyone(context: Context, name: str) -> int:
    """Return how many people there were. The gallery keeps its settings and keys."""
    with erasing(context, name) as tx:
        gallery_id = galleries.get(tx, name).id
        galleries.restart_log(tx, gallery_id)
        return people.delete_all(tx, gallery_id)


def delete_gallery(context: Context, name: str) -> None:
    """The default gallery comes back empty."""
    with erasing(context, name) as tx:
        galleries.delete(tx, galleries.get(tx, name).id)
        if name == gallery_service.DEFAULT:
            gallery_service.create(tx, name)


def _delete_faces(tx: Transaction, gallery_id: str, found: list[Face]) -> None:
    faces.delete(tx, [face.id for face in found])
    galleries.log(tx, gallery_id, "delete_face", {face.person_id for face in found})
