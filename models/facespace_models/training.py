"""Fit, calibrate and measure a model in one call."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Integers, Numbers
from facespace_models.crossval import PEOPLE_FOLDS, PHOTO_FOLDS, CrossValidation
from facespace_models.evaluation import Evaluation, evaluate, identification_rate
from facespace_models.projections import Projection
from facespace_models.recipe import Recipe
from facespace_models.signatures import EmbeddingEncoder
from facespace_models.strangers import SAMPLE_PEOPLE, VOTE, Strangers
from facespace_models.thresholds import Calibration


@dataclass(frozen=True)
class Trained:
    projection: Projection
    calibration: Calibration
    evaluation: Evaluation


def train(
    recipe: Recipe,
    crops: Numbers,
    labels: ArrayLike,
    *,
    false_accept_rate: float = 0.01,
    threshold: float | None = None,
    at_most: bool = False,
    progress: Callable[[float], None] = lambda share: None,
) -> Trained:
    """Train on grey crops (faces, height, width) or embeddings (faces, length), one label a face.

    `at_most` settles for fewer components than the method asks for. `progress` gets the share
    done after each fit, and may raise to cancel.
    """
    people = np.unique(np.asarray(labels), return_inverse=True)[1]
    fits = count(1)

    def after_fit() -> None:
        progress(next(fits) / (1 + PEOPLE_FOLDS + PHOTO_FOLDS))

    projection = recipe.fit(crops, people)
    if not at_most:
        recipe.method.check_components(projection)
    after_fit()
    trials = CrossValidation(recipe.refit, recipe.vote, crops, people, after_fit)
    strangers = trials.strangers()
    size = int(people.max()) + 1, len(people)
    calibration = Calibration.from_strangers(strangers.distance, *size, recipe.features)
    evaluation = evaluate(trials.known(), strangers, calibration, false_accept_rate, threshold)
    return Trained(projection, calibration, evaluation)


def untrained_rate(embeddings: Numbers, people: Integers, false_accept_rate: float) -> float | None:
    """The identification rate of embeddings as they are, measured as `train` measures it."""
    if len(people) == 0:
        return None
    encoder, count = EmbeddingEncoder(None), int(people.max()) + 1
    known = CrossValidation(lambda *_: encoder, VOTE, embeddings, people, lambda: None).known()
    sample = np.random.default_rng(0).permutation(count)[:SAMPLE_PEOPLE]
    strangers = Strangers.like([encoder.enrolled(embeddings[people == each]) for each in sample])
    return identification_rate(known, strangers.threshold(false_accept_rate, count, len(people)))
