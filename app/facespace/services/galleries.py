"""Create, describe and configure galleries."""

from dataclasses import dataclass
from typing import Any, Literal

from facespace import private
from facespace.errors import NotFoundError
from facespace.services.context import Context
from facespace.storage import faces, galleries, jobs, models, people
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.storage.rows import Cursor, Page
from facespace.storage.schema import migrate

DEFAULT = "default"


@dataclass(frozen=True)
class GalleryReport:
    gallery: Gallery
    people: int
    faces: int
    active_model_id: str
    cleanup: Literal["idle", "queued", "running"]


def prepare(context: Context) -> None:
    """Migrate the database and see that the default gallery exists."""
    migrate(context.database)
    private.restrict_data_folder(context.settings.data_dir)
    try:
        context.views.gallery(DEFAULT)
    except NotFoundError:
        put(context, DEFAULT, {})


def create(tx: Transaction, name: str) -> Gallery:
    models.add(tx, galleries.add(tx, name), "builtin", None)
    return galleries.get(tx, name)


def put(context: Context, name: str, settings: dict[str, Any]) -> tuple[GalleryReport, bool]:
    """Create the gallery if it is new, change the settings given, and say whether it was new."""
    with context.database.write() as tx:
        existing = galleries.find(tx, name)
        gallery = existing or create(tx, name)
        merged = {**gallery.settings, **settings}
        if merged != gallery.settings:
            galleries.set_settings(tx, gallery.id, merged)
        return _report(context, tx, galleries.get(tx, name)), existing is None


def get(context: Context, name: str) -> GalleryReport:
    with context.database.read() as tx:
        return _report(context, tx, galleries.get(tx, name))


def page(context: Context, cursor: Cursor, only: str | None) -> Page[GalleryReport]:
    with context.database.read() as tx:
        found = galleries.page(tx, cursor, only)
        return Page([_report(context, tx, each) for each in found.items], found.next_after)


def _report(context: Context, tx: Transaction, gallery: Gallery) -> GalleryReport:
    cleaning = jobs.states(tx, gallery.id, "clean")
    if context.database.scrub_due:
        cleaning.add("queued")
    return GalleryReport(
        gallery,
        people.count(tx, gallery.id),
        faces.count(tx, gallery.id),
        models.active(tx, gallery).id,
        "running" if "running" in cleaning else "queued" if cleaning else "idle",
    )
