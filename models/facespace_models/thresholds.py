"""From a false-accept rate to a distance threshold.

A stranger's distance to the nearest enrolled person is a minimum, so it is modelled as Weibull:
its logarithm has a mean and a deviation, and a left tail that falls off exponentially. That form
extends to rates too small to count, and scales exactly with the size of the gallery.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from facespace_models.arrays import Floats

# A cautious belief about strangers, for galleries too small to supply their own. These put the
# threshold for 1% at 0.45, about the lowest that any development set of faces called for.
_PRIOR_MEAN, _PRIOR_DEVIATION = -0.42, 0.12
# Three people may happen to lie equally far apart; strangers will not.
_MIN_DEVIATION = 0.06
# Different people never come this close: it is one photo under two labels.
_SAME_PHOTO = 0.2


@dataclass(frozen=True)
class Calibration:
    """The log distances of people who were left out of a gallery of this size."""

    mean: float
    deviation: float
    probes: int
    people: int
    faces: int

    @classmethod
    def from_strangers(cls, distances: Floats, people: int, faces: int) -> Self:
        logs = np.log(distances[distances > _SAME_PHOTO])
        if len(logs) < 2:
            return cls(_PRIOR_MEAN, _PRIOR_DEVIATION, 0, people, faces)
        deviation = max(float(logs.std(ddof=1)), _MIN_DEVIATION)
        return cls(float(logs.mean()), deviation, len(logs), people, faces)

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
        prior = _PRIOR_MEAN + deviations * _PRIOR_DEVIATION
        # The gallery's evidence may always tighten the prior. How far it may loosen it grows
        # with the people: not at all for two, 80% of the way for three, 97% for ten.
        beyond_two = max(self.people - 2, 0)
        trust = beyond_two / (beyond_two + 0.25)
        return math.exp(trust * own + (1 - trust) * min(own, prior))
