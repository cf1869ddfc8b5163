"""What each false-accept rate costs a model."""

from dataclasses import dataclass

import numpy as np

from facespace.errors import ConflictError
from facespace.services import identify
from facespace.services.context import Context
from facespace.services.fitting import fit_gallery
from facespace.services.specs import Fit, Strictness
from facespace.storage import models
from facespace_models import FitError
from facespace_models.arrays import Floats
from facespace_models.distances import Distances

_RATES = (*(float(f"{digit}e{power}") for power in range(-6, -1) for digit in (1, 2, 5)), 0.1, 0.2)


@dataclass(frozen=True)
class Setting:
    false_accept_rate: float
    threshold: float
    identification_rate: float | None
    misidentification_rate: float | None
    strangers_named: float | None


@dataclass(frozen=True)
class Tradeoff:
    right: list[float]
    wrong: list[float]
    strangers: list[float]
    rates: list[Setting]


def of_model(context: Context, name: str, model_id: str) -> Tradeoff:
    """From the refits of the model's training.

    Untrained embeddings, and models that were stored without their distances, are measured now.
    """
    with identify.ready(context, name, [], model_id) as view:
        rates = sorted({*_RATES, view.spec.rate(view.gallery)})
        thresholds = {rate: view.threshold(Strictness(rate)) for rate in rates}
    with context.database.read() as tx:
        model = models.get(tx, view.gallery.id, model_id)
        stored = models.arrays(tx, model_id, Distances.PREFIX)
    if stored:
        distances = Distances.load(stored)
    else:
        needed = view.spec.memory_needed(view.index.faces, len(view.index))
        if needed > context.settings.max_training_bytes:
            raise ConflictError(
                "training_too_large",
                f"Measuring this gallery would take {needed:,} bytes of memory. To allow that, "
                "raise FACESPACE_MAX_TRAINING_BYTES.",
            )
        try:
            fitted = fit_gallery(context, view.gallery, view.spec, lambda _: None, at_most=True)
        except FitError as error:
            raise ConflictError("no_usable_faces", str(error)) from None
        distances = fitted.trained.distances
    search = Fit.from_json(model.fit).search if model.fit else None
    luck = search["optimism"]["identification_rate"] if search else 0
    settings = []
    for rate, threshold in thresholds.items():
        named, *errors = distances.cost(threshold)
        settings.append(Setting(rate, threshold, named and max(named - luck, 0), *errors))
    right, wrong, strangers = map(_shown, (distances.right, distances.wrong, distances.strangers))
    return Tradeoff(right, wrong, strangers, settings)


def _shown(distances: Floats) -> list[float]:
    return list(np.round(distances[np.isfinite(distances)], 4).tolist())
