"""Accept a request to train, and carry it out as a job."""

from facespace.services import auto, candidates, feasible, guard, traces
from facespace.services.context import Context
from facespace.services.corpus import Progress, stage
from facespace.services.fitting import fit_gallery
from facespace.services.specs import Auto, Spec, request_from_json
from facespace.storage import galleries, jobs, models
from facespace.storage.jobs import Job

_SEARCH_SHARE = 0.8  # of the progress shown


def submit(context: Context, name: str, request: Spec | Auto, *, activate: bool | None) -> str:
    """Refuse at once what cannot work. Otherwise queue the job and return the model's id.

    With `activate` None, the model becomes active unless it would spoil an everyday gallery.
    """
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        feasible.require_place_in_queue(context, tx, "train")
        if isinstance(request, Auto):
            candidates.starts(context, tx, gallery, request)
        else:
            request = feasible.settled(context, tx, gallery, request)
        model_id = models.add(tx, gallery.id, "training", request.to_json())
        jobs.add(tx, gallery.id, "train", model_id, activate=activate)
    context.wake_workers()
    return model_id


def run(context: Context, job: Job, progress: Progress) -> None:
    model_id = str(job.model_id)
    with context.database.read() as tx:
        gallery = galleries.by_id(tx, job.gallery_id)
        spec = request_from_json(models.get(tx, gallery.id, model_id).spec)
    search = None
    if isinstance(spec, Auto):
        choice = auto.choose(context, gallery, spec, stage(progress, 0, _SEARCH_SHARE))
        spec, search, progress = choice.spec, choice.record, stage(progress, _SEARCH_SHARE, 1)
    fitted = fit_gallery(
        context, gallery, spec, progress, at_most=job.options.get("at_most", False)
    )
    activate = job.options["activate"]
    objection = guard.objection(context, gallery, fitted) if activate is None else None
    with context.database.write() as tx:
        if not jobs.finish(tx, job):
            return
        fitted.store(tx, model_id, search)
        galleries.log(tx, gallery.id, "train")
        if objection:
            models.set_error(tx, model_id, objection)
        elif activate is not False:
            galleries.activate(tx, gallery.id, model_id)
        if models.holding_erased_faces(tx, gallery.id):  # one was deleted during the fit
            traces.queue_cleaning(tx, gallery.id)
    context.views.refresh(gallery.name)


def abandon(context: Context, job: Job, code: str, detail: str) -> None:
    """Record why the training failed. The active model stays."""
    with context.database.write() as tx:
        if jobs.finish(tx, job):
            models.fail(tx, str(job.model_id), code, detail)
