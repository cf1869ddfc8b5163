"""Add, look up, rename and merge people."""

import json
from dataclasses import dataclass
from typing import Any

from facespace.errors import ConflictError, InvalidError, NotFoundError, TooLargeError
from facespace.services.context import Context
from facespace.services.traces import erasing
from facespace.settings import Settings
from facespace.storage import faces, galleries, people
from facespace.storage.database import Transaction
from facespace.storage.people import Person
from facespace.storage.rows import Cursor, Page


@dataclass(frozen=True)
class Who:
    """A person named by id or else by label."""

    person_id: str | None
    label: str | None

    def find(self, tx: Transaction, gallery_id: str) -> Person | None:
        """An unknown label gives None. An unknown id is an error."""
        if self.person_id is not None:
            return people.get(tx, gallery_id, self.person_id)
        return people.find(tx, gallery_id, self.label or "")

    def get(self, tx: Transaction, gallery_id: str) -> Person:
        if (person := self.find(tx, gallery_id)) is None:
            raise NotFoundError("person_not_found", "Nobody here has that label. Enrol them first.")
        return person

    def names(self, person_id: str, label: str) -> bool:
        if self.person_id is not None:
            return self.person_id == person_id
        return people.label_key(self.label or "") == people.label_key(label)


def checked_label(label: str, settings: Settings) -> str:
    label = label.strip()
    if not people.label_key(label) or "\0" in label:
        raise InvalidError("invalid_label", "Give a label that is not blank and holds no NUL.")
    if len(label) > settings.max_label_length:
        raise InvalidError(
            "invalid_label",
            f"The label has {len(label)} characters and the limit is "
            f"{settings.max_label_length}. Shorten it.",
        )
    return label


def checked_metadata(metadata: dict[str, Any], settings: Settings) -> dict[str, Any]:
    size = len(json.dumps(metadata, ensure_ascii=False, separators=(",", ":")).encode())
    if size > settings.max_metadata_bytes:
        raise TooLargeError(
            "metadata_too_large",
            f"The person's metadata would take {size:,} bytes and the limit is "
            f"{settings.max_metadata_bytes:,}. Store less.",
        )
    return metadata


def page(
    context: Context, name: str, cursor: Cursor, label: str | None, search: str | None
) -> Page[Person]:
    with context.database.read() as tx:
        return people.page(tx, galleries.get(tx, name).id, cursor, label, search)


def labels(context: Context, name: str) -> list[str]:
    with context.database.read() as tx:
        return people.all_labels(tx, galleries.get(tx, name).id)


def get(context: Context, name: str, who: Who) -> Person:
    with context.database.read() as tx:
        return who.get(tx, galleries.get(tx, name).id)


def add(context: Context, name: str, label: str) -> Person:
    """A person who has no face yet."""
    label = checked_label(label, context.settings)
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        if people.find(tx, gallery.id, label):
            raise ConflictError("label_in_use", "Somebody already has that label.")
        person_id = people.add(tx, gallery.id, label, {})
        galleries.log(tx, gallery.id, "add_person", [person_id])
        return people.get(tx, gallery.id, person_id)


def update(
    context: Context, name: str, person_id: str, label: str | None, metadata: dict[str, Any] | None
) -> Person:
    """Replace the label, the metadata or both."""
    with erasing(context, name) as tx:
        gallery = galleries.get(tx, name)
        person = people.get(tx, gallery.id, person_id)
        label = person.label if label is None else checked_label(label, context.settings)
        holder = people.find(tx, gallery.id, label)
        if holder is not None and holder.id != person.id:
            raise ConflictError(
                "label_in_use",
                f"Person {holder.id} already has that label. Choose another, or merge the two.",
            )
        kept = person.metadata if metadata is None else checked_metadata(metadata, context.settings)
        people.update(tx, person.id, label, kept)
        galleries.log(tx, gallery.id, "update_person", [person.id])
        return people.get(tx, gallery.id, person.id)


def merge(context: Context, name: str, person_id: str, into_id: str) -> Person:
    """Give one person's faces to another, who keeps their label and wins clashes of metadata."""
    with erasing(context, name) as tx:
        gallery = galleries.get(tx, name)
        person, into = (people.get(tx, gallery.id, each) for each in (person_id, into_id))
        if person.id == into.id:
            raise InvalidError("same_person", "into must be another person than the one merged.")
        metadata = checked_metadata({**person.metadata, **into.metadata}, context.settings)
        faces.move_all(tx, person.id, into.id)
        people.update(tx, into.id, into.label, metadata)
        people.delete(tx, person.id)
        galleries.log(tx, gallery.id, "merge", [person.id, into.id])
        return people.get(tx, gallery.id, into.id)
