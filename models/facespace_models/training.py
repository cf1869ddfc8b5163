"""Fit, calibrate and measure a model in one call."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Numbers
from facespace_models.distances import Distances
from facespace_models.evaluation import Evaluation, calibrate, evaluate, thresholds
from facespace_models.projections import Projection
from facespace_models.recipe import Recipe
from facespace_models.samples import Samples
from facespace_models.splits import without_people, without_photos
from facespace_models.thresholds import Calibration
from facespace_models.trials import Experiment


@dataclass(frozen=True)
class Trained:
    projection: Projection
    calibration: Calibration
    evaluation: Evaluation
    distances: Distances


def train(
    recipe: Recipe,
    crops: Numbers,
    labels: ArrayLike,
    *,
    false_accept_rate: float = 0.01,
    threshold: float | None = None,
    tightness: Floats | None = None,
    at_most: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Trained:
    """Train on grey crops (faces, height, width) or embeddings (faces, length), one label a face.

    `tightness` is as in `Experiment`. `at_most` settles for fewer components than the method asks
    for. `progress` gets the share done after each fit, and may raise to cancel.
    """
    samples, people = Samples(crops), np.unique(np.asarray(labels), return_inverse=True)[1]
    # As a part, the fit leaves behind only the products that the refits share.
    projection = recipe.fit(samples[np.arange(len(samples))], people)
    if not at_most:
        recipe.method.check_components(projection)
    splits, fits = without_people(people) + without_photos(people), count(1)

    def after_fit() -> None:
        progress(next(fits) / (2 + len(splits)))

    after_fit()
    experiment = Experiment(recipe, samples, people, tightness=tightness, after_fit=after_fit)
    trials = experiment.run(splits, must_fit=False)
    limits = thresholds(experiment, trials, false_accept_rate) if threshold is None else threshold
    calibration = calibrate(experiment, trials)
    evaluation = evaluate(trials, trials.distance <= limits, calibration.people, false_accept_rate)
    return Trained(projection, calibration, evaluation, Distances.of(experiment, trials))
