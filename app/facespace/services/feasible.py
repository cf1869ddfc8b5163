"""Refuse, before any work starts, a job that the gallery or the server cannot support."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from facespace.errors import InvalidError, overloaded
from facespace.services.context import Context
from facespace.services.specs import Spec
from facespace.storage import faces, jobs
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.vision.pixels import MIN_CROP_SIDE
from facespace_models import FitError, Pca


def require_place_in_queue(context: Context, tx: Transaction, kind: jobs.Kind) -> None:
    if (waiting := jobs.counts(tx)[kind]) > context.settings.max_queue:
        raise overloaded(f"{waiting} jobs to {kind} are not done yet")


def settled(context: Context, tx: Transaction, gallery: Gallery, spec: Spec) -> Spec:
    """The spec with its framing filled in, if it can be trained."""
    if spec.pixels is None:
        context.networks.require(
            "Training on embeddings", "Without them, train with features pixels."
        )
    spec = framed(tx, gallery, spec)
    check(context, spec, faces.sizes(tx, gallery.id, spec.usable))
    return spec


def framed(tx: Transaction, gallery: Gallery, spec: Spec) -> Spec:
    if spec.pixels is None or spec.pixels.framing:
        return spec
    by_eyes, cropped = replace(spec.pixels, framing="eyes"), replace(spec.pixels, framing="cropped")
    counts = [sum(faces.sizes(tx, gallery.id, each.usable)) for each in (by_eyes, cropped)]
    if all(counts):
        raise InvalidError(
            "mixed_framing",
            f"{counts[0]} faces were detected or came with eyes and {counts[1]} came with cropped, "
            "and their pixels do not line up. Set framing to eyes or cropped to use one kind.",
        )
    return replace(spec, pixels=by_eyes if counts[0] else cropped) if any(counts) else spec


def check(context: Context, spec: Spec, sizes: Sequence[int]) -> None:
    """`sizes` holds each person's number of usable faces."""
    if not sizes:
        which = " that are clear enough for embeddings"
        if spec.pixels:
            which = f" that came with {spec.pixels.framing}" if spec.pixels.framing else ""
        raise InvalidError("no_faces", f"The gallery has no faces{which}. Enrol some, then train.")
    try:
        spec.method.check_labels(np.repeat(np.arange(len(sizes)), sizes))
    except FitError as error:
        raise InvalidError(error.code, str(error)) from None
    size, budget = (sum(sizes), len(sizes)), context.settings.max_training_bytes
    if (needed := spec.memory_needed(*size)) > budget:
        remedy = _remedy(spec, size, budget)
        raise InvalidError(
            "training_too_large",
            f"Training would take {needed:,} bytes of memory and the budget is {budget:,}. "
            f"{f'{remedy}, or raise' if remedy else 'Raise'} FACESPACE_MAX_TRAINING_BYTES.",
        )


def _remedy(spec: Spec, size: tuple[int, int], budget: int) -> str | None:
    if spec.pixels:
        asked = spec.pixels.extractor
        for width in range(asked.width, 0, -1):
            height = round(width * asked.height / asked.width)
            if min(width, height) < MIN_CROP_SIDE:
                break
            smaller = replace(spec.pixels, extractor=replace(asked, width=width, height=height))
            if replace(spec, pixels=smaller).memory_needed(*size) <= budget:
                return f"Set crop to {[width, height]}"
    # Methods that compare all pairs of faces gain nothing from a smaller crop.
    if replace(spec, method=Pca()).memory_needed(*size) <= budget:
        return "Use method pca"
    return None
