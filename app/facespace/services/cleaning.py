"""The job that follows a deletion: it cleans the fitted models, and then the database's files."""

import time
from contextlib import suppress

from facespace.services import traces
from facespace.services.context import Context
from facespace.services.corpus import Progress
from facespace.services.fitting import Fitted, fit_gallery
from facespace.services.models import drop
from facespace.services.specs import Fit, Spec
from facespace.storage import galleries, jobs, models
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.storage.jobs import Job
from facespace.storage.models import Model
from facespace_models import FitError

_PAUSE_SECONDS = 0.2


def run(context: Context, job: Job, progress: Progress) -> None:
    """Refit the active model if it holds an erased face, and drop the others that do."""
    with context.database.read() as tx:
        gallery = galleries.by_id(tx, job.gallery_id)
        stale = _stale_active_model(tx, gallery)
    refit = None
    if stale is not None:
        with suppress(FitError):
            refit = fit_gallery(context, gallery, Spec.of(stale), progress, at_most=True)
    _replace(context, job, stale, refit)
    _finish(context, job, gallery)


def abandon(context: Context, job: Job, code: str, detail: str) -> None:
    """Refitting keeps failing. Erasure comes first, so the built-in model takes over."""
    with context.database.read() as tx:
        gallery = galleries.by_id(tx, job.gallery_id)
        stale = _stale_active_model(tx, gallery)
    _replace(context, job, stale, None)
    _finish(context, job, gallery)


def _stale_active_model(tx: Transaction, gallery: Gallery) -> Model | None:
    active = gallery.active_model_id
    if active is None or active not in models.holding_erased_faces(tx, gallery.id):
        return None
    return models.get(tx, gallery.id, active)


def _replace(context: Context, job: Job, stale: Model | None, refit: Fitted | None) -> None:
    with context.database.write() as tx:
        if not jobs.is_held(tx, job):
            return
        gallery = galleries.by_id(tx, job.gallery_id)
        active = gallery.active_model_id
        if stale is not None and stale.id == active:  # else another was activated meanwhile
            active = None
            if refit is not None:
                active = models.add(tx, gallery.id, "training", stale.spec)
                refit.store(tx, active, Fit.from_json(stale.fit).search)
            galleries.activate(tx, gallery.id, active)
        if unused := [m for m in models.holding_erased_faces(tx, gallery.id) if m != active]:
            drop(tx, gallery.id, unused)


def _finish(context: Context, job: Job, gallery: Gallery) -> None:
    """The job ends last, so that an idle gallery has no trace left.

    Behind a long read it goes to the back of the queue, and trainings need not wait for that read.
    """
    traces.forget(context, gallery.name)
    database = context.database
    scrubbed = not database.held_up() and database.scrub(thorough=True)
    if not scrubbed:
        time.sleep(_PAUSE_SECONDS)
    with database.write() as tx:
        if jobs.finish(tx, job) and (not scrubbed or models.holding_erased_faces(tx, gallery.id)):
            traces.queue_cleaning(tx, gallery.id)
