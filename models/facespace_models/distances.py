"""How far held-out probes fell from their first candidate, and what a threshold does to them."""

from dataclasses import dataclass, fields
from typing import ClassVar, NamedTuple, Self

import numpy as np

from facespace_models.arrays import Floats, Numbers
from facespace_models.evaluation import tightened
from facespace_models.projections.base import Arrays
from facespace_models.trials import Experiment, Trials

_FURTHEST = 2.0


class Cost(NamedTuple):
    """Shares of the known probes, and of the strangers'. None where there were none."""

    named: float | None
    misnamed: float | None
    strangers_named: float | None


@dataclass(frozen=True, eq=False)
class Distances:
    """Of known probes whose first candidate was `right` or `wrong`, and of `strangers`.

    Each array is sorted, so nothing links an entry to a face. A refused probe is infinitely far.
    """

    PREFIX: ClassVar[str] = "distances."

    right: Floats
    wrong: Floats
    strangers: Floats

    @classmethod
    def of(cls, experiment: Experiment, trials: Trials) -> Self:
        """The margin for tight crops is added to the distances, so one threshold serves all."""
        # That margin comes off a threshold's square, and is the same for any threshold.
        margin = _FURTHEST**2 - tightened(experiment, trials, np.full(len(trials), _FURTHEST)) ** 2
        distance = np.sqrt(trials.distance**2 + margin)
        kinds = trials.right, ~trials.right & ~trials.stranger, trials.stranger
        return cls(*(np.sort(distance[kind]) for kind in kinds))

    @classmethod
    def load(cls, arrays: Arrays) -> Self:
        return cls(*(np.asarray(arrays[cls.PREFIX + each.name], float) for each in fields(cls)))

    def to_arrays(self) -> dict[str, Numbers]:
        return {self.PREFIX + name: array for name, array in vars(self).items()}

    @property
    def known_probes(self) -> int:
        return len(self.right) + len(self.wrong)

    def cost(self, threshold: float) -> Cost:
        totals = self.known_probes, self.known_probes, len(self.strangers)
        return Cost(
            *(
                float(np.sum(distances <= threshold)) / total if total else None
                for distances, total in zip(vars(self).values(), totals, strict=True)
            )
        )
