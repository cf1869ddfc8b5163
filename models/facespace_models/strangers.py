"""The threshold for embeddings that no projection has touched.

A stranger's cosine to one enrolled person is nearly normal, whatever that person's number of
photos. So the rate asked for is shared out among the people, and the threshold is that quantile.
The constants describe Facespace's SFace embeddings on the tuning part of LFW.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from facespace_models.arrays import Floats, unit_rows
from facespace_models.knn import Vote

# All of a person's faces vote: picking the nearest few of many would give strangers more chances.
VOTE = Vote(None, blend=True)
SAMPLE_PEOPLE = 256  # enough to tell how alike a gallery's people are

_MEAN, _DEVIATION, _SKEW = 0.0, 0.096, 0.03
# The vote leans towards a person's nearest photos, for strangers too. This is how much.
_GAIN_OF_ONE, _GAIN_OF_MANY = 0.0, 0.028
_WIDENING = 0.18  # people who are more alike on average also differ more in how alike
_MARGIN = 0.05  # for a gallery too small to show whether its people look alike
# How many pairs of people it takes for a gallery's own mean and deviation to count half.
_PAIRS_FOR_MEAN, _PAIRS_FOR_DEVIATION = 3, 20
_TIGHT_MARGIN, _PAIRS_FOR_TIGHT = 0.15, 20  # from cut LFW photos and half of Extended Yale B
_SAME_PERSON = 0.45
_FACES_COMPARED, _FACES_COUNTED = 8, 2  # of each person
_MIN_PEOPLE_FOR_MEDIAN = 5


def _expected_deviation(mean: float) -> float:
    return _DEVIATION + _WIDENING * max(mean - _MEAN, 0)


@dataclass(frozen=True)
class Strangers:
    """The cosine of a stranger's face to one person of a gallery."""

    mean: float = _MEAN + _MARGIN
    deviation: float = _expected_deviation(_MEAN + _MARGIN)

    @classmethod
    def of_a_crowd(cls) -> Self:
        """People who have nothing in common. No gallery gets a looser threshold."""
        return cls(_MEAN, _DEVIATION)

    @classmethod
    def like(cls, people: Sequence[Floats]) -> Self:
        """Take these people (faces, length) as strangers to each other.

        People who look alike raise the estimate.
        """
        if len(people) < 2:
            return cls()
        means = unit_rows(np.array([faces.mean(axis=0) for faces in people]))
        sizes = np.minimum([len(faces) for faces in people], _FACES_COMPARED)
        starts, owners = np.cumsum(sizes) - sizes, np.repeat(np.arange(len(people)), sizes)
        scores = np.concatenate([faces[:_FACES_COMPARED] for faces in people]) @ means.T

        # A pair that stands far out is one person under two labels, or a photo under the wrong
        # one, and says nothing of strangers.
        others = ~np.eye(len(people), dtype=bool)
        alike = means @ means.T
        usual = float(np.median(alike[others])) if len(people) >= _MIN_PEOPLE_FOR_MEDIAN else 0
        alike = np.maximum(alike, np.maximum.reduceat(scores, starts))
        apart = alike < max(_SAME_PERSON, usual + 4 * _expected_deviation(usual))
        others &= apart & apart.T
        if not (pairs := others.sum() / 2):
            return cls()

        counted = np.arange(len(owners)) - starts[owners] < _FACES_COUNTED
        cosines = scores[counted][others[owners[counted]]].astype(np.float64)
        # Only the upper half matters, and a few families in a crowd widen just that one.
        variance = 2 * np.mean(np.maximum(cosines - cosines.mean(), 0) ** 2)
        mean = float(np.average([cosines.mean(), cls.mean], weights=[pairs, _PAIRS_FOR_MEAN]))
        expected = _expected_deviation(mean)
        variance = np.average([variance, expected**2], weights=[pairs, _PAIRS_FOR_DEVIATION])
        return cls(max(mean, _MEAN), max(math.sqrt(variance), expected))

    def threshold(self, false_accept_rate: float, people: int, faces: int) -> float:
        """The distance within which at most that share of strangers comes to any of the people."""
        people = max(people, 1)
        gain = _GAIN_OF_MANY + (_GAIN_OF_ONE - _GAIN_OF_MANY) * people / max(faces, people)
        normal = -NormalDist().inv_cdf(false_accept_rate / people)
        skewed = normal + _SKEW * (normal**2 - 1) / 6  # Cornish-Fisher
        cosine = self.mean + gain + skewed * self.deviation
        return math.sqrt(2 - 2 * min(cosine, 1))


def for_tight_crops(threshold: float, tightness: float, tight_people: float, people: int) -> float:
    """Tighten a threshold for two faces that are both cut this tightly, from 0 to 1.

    With no outline of the head to tell them apart, such faces score higher against each other,
    though not against whole ones. The margin fades once many of the gallery's people are cut
    like that, since its own pairs then show how alike they are.
    """
    pairs = tight_people * max(tight_people - 1, 0) / 2
    shown = pairs / (pairs + _PAIRS_FOR_TIGHT) * tight_people / max(people, 1)
    return math.sqrt(max(threshold**2 - 2 * _TIGHT_MARGIN * tightness * (1 - shown), 0))
