"""The rates that a model can be expected to reach, from cross-validated trials."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from facespace_models.arrays import Floats, Integers, Mask
from facespace_models.splits import PEOPLE_FOLDS, without_people
from facespace_models.strangers import SAMPLE_PEOPLE, Strangers, for_tight_crops
from facespace_models.thresholds import Calibration
from facespace_models.trials import Experiment, Trials

_MIN_PEOPLE, _MIN_KNOWN_PROBES = 10, 30


@dataclass(frozen=True)
class Evaluation:
    """Shares between 0 and 1. A rate is None where no probe could be tried."""

    rank1: float | None
    identification_rate: float | None
    false_accept_rate: float | None
    known_probes: int
    stranger_probes: int
    too_small: bool
    note: str | None


class Rates(NamedTuple):
    rank1: float | None
    identification_rate: float | None
    false_accept_rate: float | None

    @classmethod
    def of(cls, trials: Trials, named: Mask) -> Self:
        """`named` says which probes got a name, right or wrong."""
        known = ~trials.stranger
        flags = trials.right[known], (trials.right & named)[known], named[~known]
        return cls(*(float(each.mean()) if len(each) else None for each in flags))


def evaluate(trials: Trials, named: Mask, people: int, rate: float) -> Evaluation:
    strangers, note = int(trials.stranger.sum()), shortfall(trials, people, rate)
    return Evaluation(
        *Rates.of(trials, named), len(trials) - strangers, strangers, bool(note), note
    )


def calibrate(experiment: Experiment, trials: Trials, among: Mask | bool = True) -> Calibration:
    """From the strangers among the trials. A face that was tried twice is still one probe."""
    counted = trials.stranger & np.isfinite(trials.closest) & among
    size = int(experiment.people.max()) + 1, len(experiment.people)
    found = Calibration.from_strangers(trials.closest[counted], *size, experiment.recipe.features)
    return replace(found, probes=min(found.probes, len(np.unique(trials.face[counted]))))


def thresholds(experiment: Experiment, trials: Trials, rate: float) -> Floats:
    """One for each probe. No stranger's comes from evidence that they helped to give."""
    if experiment.recipe.untrained:
        limit = threshold(experiment, np.arange(len(experiment.people)), rate)
        return tightened(experiment, trials, np.full(len(trials), limit))
    limits = np.full(len(trials), calibrate(experiment, trials).threshold(rate))
    strangers = np.unique(trials.truth[trials.stranger])
    for group in range(min(PEOPLE_FOLDS, len(strangers))):
        judged = trials.stranger & np.isin(trials.truth, strangers[group::PEOPLE_FOLDS])
        limits[judged] = calibrate(experiment, trials, ~judged).threshold(rate)
    return tightened(experiment, trials, limits)


def tightened(
    experiment: Experiment, trials: Trials, limits: Floats, enrolled: Integers | slice = slice(None)
) -> Floats:
    """With the margin for a probe and a person who are both cut tightly."""
    if experiment.tightness is None:
        return limits
    tightest = np.zeros(int(experiment.people.max()) + 1)
    np.maximum.at(tightest, experiment.people[enrolled], experiment.tightness[enrolled])
    size = float(tightest.sum()), len(np.unique(experiment.people[enrolled]))
    both = np.minimum(experiment.tightness[trials.face], tightest[trials.first])
    return np.array([for_tight_crops(*each, *size) for each in zip(limits, both, strict=True)])


def threshold(experiment: Experiment, enrolled: Integers, rate: float) -> float:
    """The one that the service would use with these faces enrolled and trained."""
    whole = experiment.part(enrolled)
    people = whole.people
    if not whole.recipe.untrained:
        return calibrate(whole, whole.run(without_people(people), must_fit=False)).threshold(rate)
    count = int(people.max()) + 1
    chosen = np.random.default_rng(0).permutation(count)[:SAMPLE_PEOPLE]
    embeddings = np.asarray(whole.samples.values, np.float32)
    strangers = Strangers.like([embeddings[people == person] for person in chosen])
    return strangers.threshold(rate, count, len(people))


def shortfall(trials: Trials, people: int, rate: float) -> str | None:
    """What the gallery lacks to support the rates, if anything."""
    known, strangers = (len(set(trials.face[trials.stranger == kind])) for kind in (False, True))
    needs = [
        f"{needed} {what} (it has {found})"
        for found, needed, what in (
            (people, _MIN_PEOPLE, "people"),
            (known, _MIN_KNOWN_PROBES, "photos of people with more than one"),
            (strangers, math.ceil(1 / rate), f"probes as strangers to observe a rate of {rate:g}"),
        )
        if found < needed
    ]
    if not needs:
        return None
    return f"The gallery is too small to support these rates. It needs {'; '.join(needs)}."
