"""Which people a model confuses, and which faces look as if they had the wrong label."""

from collections import Counter
from dataclasses import dataclass

import numpy as np

from facespace_models.arrays import Mask
from facespace_models.trials import NOBODY, Trials

_MOST = 20
_FURTHER = 1.25  # how many times as far a suspect is from its own person as from the other


@dataclass(frozen=True)
class Confusion:
    """Of the `person`'s `probes`, `count` went to another, and `named` of those got that name."""

    person: int
    taken_for: int
    count: int
    named: int
    probes: int


@dataclass(frozen=True)
class Suspect:
    """A face that is at `distance` from someone else, and at `own_distance` from its person."""

    face: int
    resembles: int
    distance: float
    own_distance: float | None


def confusions(trials: Trials, named: Mask) -> list[Confusion]:
    """The most frequent. Somebody is always first for a stranger, so those count only if named."""
    wrong = ~trials.right & (trials.first != NOBODY) & (named | ~trials.stranger)
    counts, given = (
        Counter(zip(trials.truth[which].tolist(), trials.first[which].tolist(), strict=True))
        for which in (wrong, wrong & named)
    )
    probes = np.bincount(trials.truth)
    worst = sorted(counts, key=lambda pair: (-counts[pair], -given[pair], pair))[:_MOST]
    return [Confusion(*pair, counts[pair], given[pair], int(probes[pair[0]])) for pair in worst]


def suspects(trials: Trials) -> list[Suspect]:
    """From one trial of each face against everyone: those that match another person as faces
    usually match their own, and are much further from their own. The clearest come first.

    A hard photo is far from everyone, so it is no suspect.
    """
    if not trials.right.any():
        return []
    usual, furthest = np.quantile(trials.distance[trials.right], [0.95, 0.99])
    apart = trials.own > np.maximum(usual, _FURTHER * trials.distance)
    found = np.flatnonzero(~trials.right & (trials.distance <= furthest) & apart)
    return [
        Suspect(
            int(trials.face[i]),
            int(trials.first[i]),
            float(trials.distance[i]),
            float(trials.own[i]) if np.isfinite(trials.own[i]) else None,
        )
        for i in found[np.argsort(trials.distance[found], kind="stable")][:_MOST]
    ]
