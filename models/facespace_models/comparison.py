"""What repeated splits say about a model: rates with intervals, and curves."""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from facespace_models.arrays import Floats, Mask
from facespace_models.evaluation import threshold, tightened
from facespace_models.splits import Split, resampled
from facespace_models.trials import Experiment, Trials

RANKS = 20
_RATES = (1e-4, 2e-4, 5e-4, 1e-3, 2e-3, 5e-3, 0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1)
_RESAMPLES = 400
_TAIL, _Z = 0.025, 1.96


@dataclass(frozen=True)
class Estimate:
    """A share, and its 95% interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Point:
    """At `threshold`, at most `false_accept_rate` of the strangers' probes got a name."""

    false_accept_rate: float
    identification_rate: float
    threshold: float


@dataclass(frozen=True)
class Report:
    """A rate is None, and a curve empty, where no probe could be tried.

    `match_curve` is the share of known probes with the right person among the first one, two and
    more candidates. At the `equal_error_rate`, strangers get a name as often as known probes fail
    to get the right one.
    """

    rank1: Estimate | None
    identification_rate: Estimate | None
    misidentification_rate: Estimate | None
    false_accept_rate: Estimate | None
    equal_error_rate: Estimate | None
    match_curve: list[float]
    identification_curve: list[Point]
    known_probes: int
    stranger_probes: int

    @classmethod
    def of(cls, trials: Trials, named: Mask, ranks: int) -> Self:
        """`named` says which probes got a name. `ranks` is how many candidates there were."""
        known, strangers = ~trials.stranger, trials.stranger
        people = _Resampled(trials)
        both = known.any() and strangers.any()
        return cls(
            people.share(trials.right, known),
            people.share(trials.right & named, known),
            people.share(~trials.right & named, known),
            people.share(named, strangers),
            people.equal_error_rate() if both else None,
            [float(np.mean(trials.rank[known] <= 1 + n)) for n in range(ranks) if known.any()],
            _curve(trials) if both else [],
            int(known.sum()),
            int(strangers.sum()),
        )


class Rehearsal(NamedTuple):
    trials: Trials
    named: Mask
    threshold: float


def rehearse(experiment: Experiment, split: Split, rate: float, fixed: float | None) -> Rehearsal:
    """Do what the service would: train and set the threshold on the enrolled faces alone."""
    trials = experiment.run([split], ranks=RANKS)
    if fixed is not None:
        return Rehearsal(trials, trials.distance <= fixed, fixed)
    limit = threshold(experiment, split.enrolled, rate)
    limits = tightened(experiment, trials, np.full(len(trials), limit), split.enrolled)
    return Rehearsal(trials, trials.distance <= limits, limit)


def equal_error(trials: Trials, weights: Floats | None = None) -> float:
    """Where the two errors cross as the threshold grows. There must be probes of both kinds."""
    weights = np.ones(len(trials)) if weights is None else weights
    step = np.unique(trials.distance, return_inverse=True)[1]
    weights_named = weights * np.isfinite(trials.distance)
    accepted, identified = (
        np.append(0, np.cumsum(np.bincount(step, weights_named * hit))) / weights[kind].sum()
        for hit, kind in ((trials.stranger, trials.stranger), (trials.right, ~trials.stranger))
    )
    gaps = accepted - (1 - identified)  # rises from -1
    return max(float(np.interp(0, gaps, 1 - identified)), 0)


def _curve(trials: Trials) -> list[Point]:
    """At each of the usual rates that so many strangers can show."""
    strangers = np.sort(trials.distance[trials.stranger])
    hits = np.where(trials.right, trials.distance, math.inf)[~trials.stranger]
    faces = len(np.unique(trials.face[trials.stranger]))
    points = []
    for rate in (rate for rate in _RATES if rate * faces >= 1):
        first_refused = np.append(strangers, math.inf)[math.floor(rate * len(strangers) + 1e-9)]
        limit = float(min(max(np.nextafter(first_refused, 0), 0), 2))
        points.append(Point(rate, float(np.mean(hits < first_refused)), limit))
    return points


class _Resampled:
    """Splits reuse the same faces, and one person's faces are alike, so people are resampled."""

    def __init__(self, trials: Trials) -> None:
        self._trials = trials
        people, self._owner = np.unique(trials.truth, return_inverse=True)
        self._drawn = resampled(max(len(people), 1), _RESAMPLES)

    def share(self, flags: Mask, among: Mask) -> Estimate | None:
        if not among.any():
            return None
        hits, probes = self._count(flags & among), self._count(among)
        return self._estimate(
            float(flags[among].mean()), hits[probes > 0] / probes[probes > 0], among
        )

    def equal_error_rate(self) -> Estimate:
        trials = self._trials
        both = (self._count(trials.stranger) > 0) & (self._count(~trials.stranger) > 0)
        rates = [equal_error(trials, drawn[self._owner]) for drawn in self._drawn[both]]
        return self._estimate(equal_error(trials), np.array(rates), ~trials.stranger)

    def _count(self, flags: Mask) -> Floats:
        return np.asarray(self._drawn @ np.bincount(self._owner, flags))

    def _estimate(self, value: float, resamples: Floats, among: Mask) -> Estimate:
        """Resampling shows no doubt where nothing went wrong, so take in Wilson's interval too."""
        weight = _Z**2 / len(np.unique(self._trials.face[among]))
        centre = (value + weight / 2) / (1 + weight)
        half = math.sqrt(weight * value * (1 - value) + weight**2 / 4) / (1 + weight)
        ends = [value, centre - half, centre + half, *np.quantile(resamples, [_TAIL, 1 - _TAIL])]
        return Estimate(value, float(max(min(ends), 0)), float(min(max(ends), 1)))
