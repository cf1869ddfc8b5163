"""Delete faces, people and galleries, and clean the models that were fitted on them."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from facespace.services import galleries as gallery_service
from facespace.services.context import Context
from facespace.services.corpus import Progress
from facespace.services.fitting import Fitted, fit_gallery
from facespace.services.models import drop
from facespace.services.people import Who
from facespace.services.specs import Fit, Spec
from facespace.storage import faces, galleries, jobs, models, people
from facespace.storage.database import Transaction
from facespace.storage.faces import Face
from facespace.storage.galleries import Gallery
from facespace.storage.jobs import Job
from facespace.storage.models import Model
from facespace.storage.people import Person
from facespace_models import FitError


def delete_face(context: Context, name: str, face_id: str) -> Face:
    with _erasing(context, name) as (tx, gallery_id):
        face = faces.get(tx, gallery_id, face_id)
        _delete_faces(tx, gallery_id, [face])
    return face


def delete_faces(context: Context, name: str, face_ids: Collection[str]) -> list[Face]:
    """An unknown id is skipped."""
    with _erasing(context, name) as (tx, gallery_id):
        if found := faces.among(tx, gallery_id, face_ids):
            _delete_faces(tx, gallery_id, found)
    return found


def delete_person(context: Context, name: str, who: Who) -> Person:
    """Return the person as they were."""
    with _erasing(context, name) as (tx, gallery_id):
        person = who.get(tx, gallery_id)
        people.delete(tx, person.id)
        galleries.log(tx, gallery_id, "delete_person", [person.id])
    return person


def delete_everyone(context: Context, name: str) -> int:
    """Return how many people there were. The gallery keeps its settings and keys."""
    with _erasing(context, name) as (tx, gallery_id):
        galleries.restart_log(tx, gallery_id)
        return people.delete_all(tx, gallery_id)


def delete_gallery(context: Context, name: str) -> None:
    """The default gallery comes back empty."""
    with context.database.write() as tx:
        galleries.delete(tx, galleries.get(tx, name).id)
        if name == gallery_service.DEFAULT:
            gallery_service.create(tx, name)
    context.views.forget(name)
    context.database.scrub()


def schedule_cleaning(tx: Transaction, gallery_id: str) -> None:
    """One queued job serves any number of deletions."""
    stale = models.holding_erased_faces(tx, gallery_id)
    if stale and "queued" not in jobs.states(tx, gallery_id, "clean"):
        jobs.add(tx, gallery_id, "clean")


def clean(context: Context, job: Job, progress: Progress) -> None:
    """Refit the active model if it holds an erased face, and drop the others that do."""
    with context.database.read() as tx:
        gallery = galleries.by_id(tx, job.gallery_id)
        stale = _stale_active_model(tx, gallery)
    refit = None
    if stale is not None:
        with suppress(FitError):
            spec = Spec.of(stale)
            refit = fit_gallery(context, gallery, spec, progress, at_most=True)
    _replace(context, job, stale, refit)


def abandon(context: Context, job: Job, code: str, detail: str) -> None:
    """Refitting keeps failing. Erasure comes first, so the built-in model takes over."""
    with context.database.read() as tx:
        stale = _stale_active_model(tx, galleries.by_id(tx, job.gallery_id))
    _replace(context, job, stale, None)


@contextmanager
def _erasing(context: Context, name: str) -> Iterator[tuple[Transaction, str]]:
    """A write to the gallery with this id, after which nothing is left of what it deleted."""
    with context.database.write() as tx:
        gallery_id = galleries.get(tx, name).id
        yield tx, gallery_id
        schedule_cleaning(tx, gallery_id)
    _purge(context, name)


def _delete_faces(tx: Transaction, gallery_id: str, found: list[Face]) -> None:
    faces.delete(tx, [face.id for face in found])
    galleries.log(tx, gallery_id, "delete_face", {face.person_id for face in found})


def _stale_active_model(tx: Transaction, gallery: Gallery) -> Model | None:
    active = gallery.active_model_id
    if active is None or active not in models.holding_erased_faces(tx, gallery.id):
        return None
    return models.get(tx, gallery.id, active)


def _replace(context: Context, job: Job, stale: Model | None, refit: Fitted | None) -> None:
    with context.database.write() as tx:
        if not jobs.finish(tx, job):
            return
        gallery = galleries.by_id(tx, job.gallery_id)
        active = gallery.active_model_id
        if stale is not None and stale.id == active:  # else another was activated meanwhile
            active = None
            if refit is not None:
                active = models.add(tx, gallery.id, "training", stale.spec)
                refit.store(tx, active, Fit.from_json(stale.fit).search)
            galleries.activate(tx, gallery.id, active)
        holding = models.holding_erased_faces(tx, gallery.id)
        drop(tx, gallery.id, [model_id for model_id in holding if model_id != active])
        schedule_cleaning(tx, gallery.id)
    _purge(context, gallery.name)


def _purge(context: Context, name: str) -> None:
    context.wake_workers()
    context.database.scrub()
    context.views.refresh(name)
