"""From a false-accept rate to a distance threshold.

A stranger's distance to the nearest enrolled person is a minimum, so it is modelled as Weibull:
its logarithm has a mean and a deviation, and a left tail that falls off exponentially. That form
extends to rates too small to count, and scales exactly with the size of the gallery.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from facespace_models.arrays import Floats
from facespace_models.signatures import Features


class _Belief(NamedTuple):
    """A cautious belief about strangers, for galleries too small to supply their own."""

    mean: float
    deviation: float
    min_deviation: float  # three people may happen to lie equally far apart; strangers will not
    same_person: float  # different people never come this close: it is one under two labels
    doubt: float  # with this many people beyond two, the gallery may loosen the belief halfway


_BELIEFS: dict[Features, _Belief] = {
    # The threshold for 1% is 0.45, about the lowest that any development set of faces called for.
    "pixels": _Belief(-0.42, 0.12, 0.06, 0.2, 0.25),
    # Stricter than for untrained embeddings, since a projection spreads strangers out.
    "embedding": _Belief(0.2, 0.055, 0.03, 0.95, 1),
}
_MOST_OF_THE_TAIL = 0.1  # beyond it, a stranger is often near several people at once


@dataclass(frozen=True)
class Calibration:
    """The log distances of people who were left out of a gallery of this size."""

    mean: float
    deviation: float
    probes: int
    people: int
    faces: int
    features: Features = "pixels"

    @classmethod
    def from_strangers(
        cls, distances: Floats, people: int, faces: int, features: Features = "pixels"
    ) -> Self:
        belief = _BELIEFS[features]
        logs = np.log(distances[distances > belief.same_person])
        if len(logs) < 2:
            return cls(belief.mean, belief.deviation, 0, people, faces, features)
        deviation = max(float(logs.std(ddof=1)), belief.min_deviation)
        return cls(float(logs.mean()), deviation, len(logs), people, faces, features)

    def threshold(self, false_accept_rate: float, people: int = 0, faces: int = 0) -> float:
        """The distance within which at most that share of strangers falls.

        `people` and `faces` are the gallery as it is now. Growth gives a stranger more chances
        and tightens the threshold; a gallery that has shrunk keeps it.
        """
        growth = max(1, people / self.people, faces / self.faces)
        hazard = -math.log1p(-false_accept_rate) / growth
        deviations = (math.log(hazard) + np.euler_gamma) * math.sqrt(6) / math.pi
        # The rate is an upper bound, so step back by the standard error of this quantile.
        error = math.sqrt((1 + deviations**2 / 2) / self.probes) if self.probes else 0
        own = self.mean + (deviations - error) * self.deviation
        belief = _BELIEFS[self.features]
        prior = belief.mean + deviations * belief.deviation
        # The gallery's evidence may always tighten the prior. How far it may loosen it grows
        # with the people, from not at all for two.
        beyond_two = max(self.people - 2, 0)
        trust = beyond_two / (beyond_two + belief.doubt)
        return math.exp(trust * own + (1 - trust) * min(own, prior))

    def one_to_one(self, false_accept_rate: float) -> float:
        """The threshold for a claim to be one person, who may use up the whole rate."""
        nearest = min(false_accept_rate * self.people, _MOST_OF_THE_TAIL)
        return self.threshold(max(nearest, false_accept_rate))
