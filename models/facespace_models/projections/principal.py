"""What the methods that keep the directions of most variance share."""

from dataclasses import dataclass, field

import numpy as np

from facespace_models.arrays import Floats
from facespace_models.errors import FitError
from facespace_models.projections.base import Method, Size
from facespace_models.projections.linalg import positive_eigenpairs


@dataclass(frozen=True)
class Principal(Method):
    components: float = field(
        default=0.95,
        metadata={
            "description": "How many components to keep or, below 1, what share of the variance.",
            "gt": 0,
            "le": 100_000,
        },
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.count not in (None, self.components):
            raise FitError(
                "invalid_option", f"components must be a whole number, not {self.components}."
            )

    @property
    def count(self) -> int | None:
        return None if self.components < 1 else int(self.components)

    def length(self, size: Size) -> int:
        return min(self.count or size.smaller, size.smaller)

    def _kept(self, variances: Floats) -> int:
        """How many of these to keep. Without a `count` they must be all that there are."""
        explained = np.cumsum(variances) / variances.sum()
        return min(
            self.count or int(np.searchsorted(explained, self.components)) + 1, len(variances)
        )

    def _leading(self, scatter: Floats) -> tuple[Floats, Floats]:
        values, vectors = positive_eigenpairs(scatter, self.count)
        kept = self._kept(values)
        return values[:kept], vectors[:, :kept]
