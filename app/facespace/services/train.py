"""Accept a request to train, and carry it out as a job."""

from dataclasses import replace
from typing import cast

import numpy as np

from facespace.errors import InvalidError, weights_unavailable
from facespace.services import erase
from facespace.services.context import Context
from facespace.services.fitting import Progress, fit_gallery, memory_needed
from facespace.services.specs import Spec
from facespace.storage import faces, galleries, jobs, models
from facespace.storage.jobs import Job
from facespace.vision.locate import Framing
from facespace.vision.pixels import MIN_CROP_SIDE
from facespace_models import FitError


def submit(context: Context, name: str, spec: Spec, *, activate: bool) -> str:
    """Refuse at once what cannot work. Otherwise queue the job and return the model's id."""
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        if spec.features == "embedding":
            raise weights_unavailable("Training on embeddings", "Train with features pixels.")
        sizes = faces.sizes_by_framing(tx, gallery.id)
        framing = _framing(spec.framing, sizes)
        spec = replace(spec, framing=framing)
        _check_feasible(spec, sizes[framing], context.settings.max_training_bytes)
        model_id = models.add(tx, gallery.id, "training", spec.to_json())
        jobs.add(tx, gallery.id, "train", model_id, activate=activate)
    context.job_added.set()
    return model_id


def _framing(asked: Framing | None, sizes: dict[str, list[int]]) -> Framing:
    if not sizes or (asked and asked not in sizes):
        which = f" that came with {asked}" if asked else ""
        raise InvalidError("no_faces", f"The gallery has no faces{which}. Enrol some, then train.")
    if asked is None and len(sizes) > 1:
        raise InvalidError(
            "mixed_framing",
            f"{sum(sizes['eyes'])} faces came with eyes and {sum(sizes['cropped'])} with cropped, "
            "and their pixels do not line up. Set framing to eyes or cropped to use one kind.",
        )
    return asked or cast(Framing, next(iter(sizes)))


def _check_feasible(spec: Spec, sizes: list[int], budget: int) -> None:
    try:
        spec.method.check_labels(np.repeat(np.arange(len(sizes)), sizes))
    except FitError as error:
        raise InvalidError(error.code, str(error)) from None
    if (needed := memory_needed(spec, sum(sizes))) <= budget:
        return
    smaller = spec
    while memory_needed(smaller, sum(sizes)) > budget and smaller.extractor.width > 1:
        width = smaller.extractor.width - 1
        height = round(width * spec.extractor.height / spec.extractor.width)
        smaller = replace(spec, extractor=replace(spec.extractor, width=width, height=height))
    crop = [smaller.extractor.width, smaller.extractor.height]
    option = f"Set crop to {crop}, or raise" if min(crop) >= MIN_CROP_SIDE else "Raise"
    raise InvalidError(
        "training_too_large",
        f"Training would take {needed:,} bytes of memory and the budget is {budget:,}. "
        f"{option} FACESPACE_MAX_TRAINING_BYTES.",
    )


def run(context: Context, job: Job, progress: Progress) -> None:
    model_id = str(job.model_id)
    with context.database.read() as tx:
        gallery = galleries.by_id(tx, job.gallery_id)
        spec = Spec.from_json(models.get(tx, gallery.id, model_id).spec)
    fitted = fit_gallery(context, gallery, spec, progress, at_most=False)
    with context.database.write() as tx:
        if not jobs.finish(tx, job):
            return
        fitted.store(tx, model_id)
        galleries.log(tx, gallery.id, "train")
        if job.options["activate"]:
            galleries.activate(tx, gallery.id, model_id)
        erase.schedule_cleaning(tx, gallery.id)  # in case a face was deleted during the fit
    context.views.refresh(gallery.name)


def abandon(context: Context, job: Job, code: str, detail: str) -> None:
    """Record why the training failed. The active model stays."""
    with context.database.write() as tx:
        if jobs.finish(tx, job):
            models.fail(tx, str(job.model_id), code, detail)
