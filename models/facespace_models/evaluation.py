"""The rates that a model can be expected to reach, from cross-validated trials."""

import math
from dataclasses import dataclass

import numpy as np

from facespace_models.crossval import PEOPLE_FOLDS, Trials
from facespace_models.thresholds import Calibration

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


def evaluate(
    known: Trials, strangers: Trials, calibration: Calibration, rate: float, fixed: float | None
) -> Evaluation:
    """Measure at the `fixed` threshold if there is one, and else at the one for `rate`."""

    def threshold(evidence: Calibration) -> float:
        return evidence.threshold(rate) if fixed is None else fixed

    # No stranger is judged by a threshold that their own distances helped to set.
    named = np.zeros(len(strangers.distance), bool)
    groups = np.unique(strangers.truth, return_inverse=True)[1] % PEOPLE_FOLDS
    for group in np.unique(groups):
        judged = groups == group
        others = Calibration.from_strangers(
            strangers.distance[~judged], calibration.people, calibration.faces, calibration.features
        )
        named[judged] = strangers.distance[judged] <= threshold(others)

    right = known.nearest == known.truth
    note = _shortfall(calibration.people, len(right), len(named), rate)
    return Evaluation(
        rank1=float(right.mean()) if len(right) else None,
        identification_rate=identification_rate(known, threshold(calibration)),
        false_accept_rate=float(named.mean()) if len(named) else None,
        known_probes=len(right),
        stranger_probes=len(named),
        too_small=note is not None,
        note=note,
    )


def identification_rate(known: Trials, threshold: float) -> float | None:
    named_rightly = (known.nearest == known.truth) & (known.distance <= threshold)
    return float(named_rightly.mean()) if len(named_rightly) else None


def _shortfall(people: int, known: int, strangers: int, rate: float) -> str | None:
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
