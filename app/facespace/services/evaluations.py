"""Show and delete evaluations."""

from dataclasses import replace
from typing import Any

from facespace.services.context import Context
from facespace.storage import evaluations, faces, galleries, people
from facespace.storage.database import Transaction
from facespace.storage.evaluations import Evaluation
from facespace.storage.rows import Cursor, Page


def page(context: Context, name: str, cursor: Cursor) -> Page[Evaluation]:
    with context.database.read() as tx:
        found = evaluations.page(tx, galleries.get(tx, name).id, cursor)
        return Page([_as_of_now(tx, each) for each in found.items], found.next_after)


def get(context: Context, name: str, evaluation_id: str) -> Evaluation:
    with context.database.read() as tx:
        return _as_of_now(tx, evaluations.get(tx, galleries.get(tx, name).id, evaluation_id))


def delete(context: Context, name: str, evaluation_id: str) -> None:
    """This cancels one that is running."""
    with context.database.write() as tx:
        evaluations.delete(tx, evaluations.get(tx, galleries.get(tx, name).id, evaluation_id).id)


def _as_of_now(tx: Transaction, evaluation: Evaluation) -> Evaluation:
    if evaluation.outcome is None:
        return evaluation
    results = [_labelled(tx, result) for result in evaluation.outcome["results"]]
    return replace(evaluation, outcome={**evaluation.outcome, "results": results})


def _labelled(tx: Transaction, result: dict[str, Any]) -> dict[str, Any]:
    """Only ids are stored. Add today's labels, and leave out whatever was deleted or moved."""
    suspects = result.get("mislabelled", [])
    owners = faces.people_of(tx, [each["face"] for each in suspects])
    suspects = [
        each | {"face_id": each["face"]}
        for each in suspects
        if owners.get(each["face"]) == each["person"]
    ]

    def named(entries: list[dict[str, Any]], *keys: str) -> list[dict[str, Any]]:
        labels = people.labels(tx, {each[key] for each in entries for key in keys})
        return [
            each | {key: {"id": each[key], "label": labels[each[key]]} for key in keys}
            for each in entries
            if all(each[key] in labels for key in keys)
        ]

    return result | {
        "confused": named(result.get("confused", []), "person", "taken_for"),
        "mislabelled": named(suspects, "person", "resembles"),
    }
