"""Accept a request to train, and carry it out as a job."""

from dataclasses import replace

import numpy as np

from facespace.errors import InvalidError
from facespace.services import erase, guard
from facespace.services.context import Context
from facespace.services.fitting import Progress, fit_gallery, memory_needed
from facespace.services.specs import PixelOptions, Spec
from facespace.storage import faces, galleries, jobs, models
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.storage.jobs import Job
from facespace.vision.pixels import MIN_CROP_SIDE
from facespace_models import FitError


def submit(context: Context, name: str, spec: Spec, *, activate: bool | None) -> str:
    """Refuse at once what cannot work. Otherwise queue the job and return the model's id.

    With `activate` None, the model becomes active unless it would spoil an everyday gallery.
    """
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        if spec.pixels:
            spec = replace(spec, pixels=_with_framing(tx, gallery, spec.pixels))
        else:
            context.networks.require(
                "Training on embeddings", "Without them, train with features pixels."
            )
        _check_feasible(context, spec, faces.sizes(tx, gallery.id, spec.usable))
        model_id = models.add(tx, gallery.id, "training", spec.to_json())
        jobs.add(tx, gallery.id, "train", model_id, activate=activate)
    context.job_added.set()
    return model_id


def _with_framing(tx: Transaction, gallery: Gallery, asked: PixelOptions) -> PixelOptions:
    if asked.framing:
        return asked
    by_eyes, cropped = replace(asked, framing="eyes"), replace(asked, framing="cropped")
    counts = [sum(faces.sizes(tx, gallery.id, each.usable)) for each in (by_eyes, cropped)]
    if all(counts):
        raise InvalidError(
            "mixed_framing",
            f"{counts[0]} faces were detected or came with eyes and {counts[1]} came with cropped, "
            "and their pixels do not line up. Set framing to eyes or cropped to use one kind.",
        )
    return by_eyes if counts[0] else cropped if counts[1] else asked


def _check_feasible(context: Context, spec: Spec, sizes: list[int]) -> None:
    if not sizes:
        which = " that are clear enough for embeddings"
        if spec.pixels:
            which = f" that came with {spec.pixels.framing}" if spec.pixels.framing else ""
        raise InvalidError("no_faces", f"The gallery has no faces{which}. Enrol some, then train.")
    count, budget = sum(sizes), context.settings.max_training_bytes
    try:
        spec.recipe(count).method.check_labels(np.repeat(np.arange(len(sizes)), sizes))
    except FitError as error:
        raise InvalidError(error.code, str(error)) from None
    if (needed := memory_needed(spec, count)) > budget:
        crop = _crop_that_fits(spec, count, budget)
        raise InvalidError(
            "training_too_large",
            f"Training would take {needed:,} bytes of memory and the budget is {budget:,}. "
            f"{f'Set crop to {crop}, or raise' if crop else 'Raise'} FACESPACE_MAX_TRAINING_BYTES.",
        )


def _crop_that_fits(spec: Spec, face_count: int, budget: int) -> list[int] | None:
    if spec.pixels is None:
        return None
    asked = spec.pixels.extractor
    for width in range(asked.width, 0, -1):
        height = round(width * asked.height / asked.width)
        if min(width, height) < MIN_CROP_SIDE:
            break
        smaller = replace(spec.pixels, extractor=replace(asked, width=width, height=height))
        if memory_needed(replace(spec, pixels=smaller), face_count) <= budget:
            return [width, height]
    return None


def run(context: Context, job: Job, progress: Progress) -> None:
    model_id = str(job.model_id)
    with context.database.read() as tx:
        gallery = galleries.by_id(tx, job.gallery_id)
        spec = Spec.of(models.get(tx, gallery.id, model_id))
    fitted = fit_gallery(context, gallery, spec, progress, at_most=False)
    activate = job.options["activate"]
    objection = guard.objection(context, gallery, fitted) if activate is None else None
    with context.database.write() as tx:
        if not jobs.finish(tx, job):
            return
        fitted.store(tx, model_id)
        galleries.log(tx, gallery.id, "train")
        if objection:
            models.set_error(tx, model_id, objection)
        elif activate is not False:
            galleries.activate(tx, gallery.id, model_id)
        erase.schedule_cleaning(tx, gallery.id)  # in case a face was deleted during the fit
    context.views.refresh(gallery.name)


def abandon(context: Context, job: Job, code: str, detail: str) -> None:
    """Record why the training failed. The active model stays."""
    with context.database.write() as tx:
        if jobs.finish(tx, job):
            models.fail(tx, str(job.model_id), code, detail)
