"""What every method is: frozen options whose `fit` returns a frozen projection."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.errors import FitError

# An option's range is declared once, in its field's metadata, under these keys.
_BOUNDS = {
    "gt": (operator.gt, "above"),
    "ge": (operator.ge, "at least"),
    "le": (operator.le, "at most"),
}


@dataclass(frozen=True, eq=False)
class Projection:
    """The map `(x - mean) @ basis`: `mean` is (features,), `basis` (features, components)."""

    mean: Floats
    basis: Floats

    @property
    def components(self) -> int:
        return int(self.basis.shape[1])

    def transform(self, samples: ArrayLike) -> Floats:
        """Map (samples, features) to (samples, components)."""
        projected: Floats = (_matrix(samples, len(self.mean)) - self.mean) @ self.basis
        return projected

    def to_arrays(self) -> dict[str, Floats]:
        return {"mean": self.mean, "basis": self.basis}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Floats]) -> Self:
        return cls(arrays["mean"], arrays["basis"])


@dataclass(frozen=True)
class Method(ABC):
    """A way to learn a projection. Subclasses declare their options and find the basis."""

    name: ClassVar[str]
    components: float | None = None

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            for key, (holds, words) in _BOUNDS.items():
                bound = option.metadata.get(key)
                if value is not None and bound is not None and not holds(value, bound):
                    raise FitError(
                        "invalid_option", f"{option.name} must be {words} {bound}, not {value}."
                    )
        if self.count is not None and self.count != self.components:
            raise FitError(
                "invalid_option", f"components must be a whole number, not {self.components}."
            )

    @property
    def count(self) -> int | None:
        """The number of components asked for, where the options name one."""
        return None if self.components is None or self.components < 1 else int(self.components)

    def check_labels(self, labels: Integers) -> None:
        """Refuse what can be refused from the labels alone."""
        if len(labels) < 2:
            raise FitError(
                "too_few_photos",
                f"{self.name} needs at least two photos and has {len(labels)}. Enrol more.",
            )

    def check_samples(self, samples: Numbers, labels: Integers) -> None:
        """Refuse what can be refused without a decomposition."""
        if labels.shape != (len(samples),):
            raise FitError("invalid_data", f"Give one label for each of {len(samples)} samples.")
        if len(samples) > 1 and not np.ptp(samples, axis=0).any():
            raise FitError(
                "identical_images",
                "All the images are identical, so there is nothing to learn. "
                "Enrol different photos.",
            )
        self.check_labels(labels)

    def check_components(self, projection: Projection) -> None:
        if self.count is not None and projection.components < self.count:
            raise FitError(
                "too_many_components",
                f"components is {self.count}, but these faces give {self.name} at most "
                f"{projection.components}. Ask for fewer, or leave components out.",
            )

    def fit(self, samples: ArrayLike, labels: ArrayLike) -> Projection:
        """Learn from (samples, features) and one label a sample."""
        projection = self.fit_at_most(samples, labels)
        self.check_components(projection)
        return projection

    def fit_at_most(self, samples: ArrayLike, labels: ArrayLike) -> Projection:
        """Like `fit`, but settle for fewer components. Refits on part of a gallery need this."""
        matrix = _matrix(samples)
        people = np.unique(np.asarray(labels), return_inverse=True)[1]
        self.check_samples(matrix, people)
        mean = matrix.mean(axis=0)
        basis = self._basis(matrix - mean, people)
        # An eigenvector's sign is arbitrary: make each one's largest entry positive.
        largest = basis[np.abs(basis).argmax(axis=0), np.arange(basis.shape[1])]
        return Projection(mean, np.ascontiguousarray(basis * np.sign(largest)))

    @abstractmethod
    def _basis(self, centred: Floats, people: Integers) -> Floats:
        """Return (features, up to `count`), best first. `people` runs from 0 without gaps.

        `centred` is the method's own copy and may be overwritten.
        """


def _matrix(samples: ArrayLike, width: int | None = None) -> Floats:
    matrix = np.asarray(samples, dtype=np.float64)
    if matrix.ndim != 2 or width not in (None, matrix.shape[1]):
        raise FitError(
            "invalid_data",
            f"Expected an array of shape (samples, {width or 'features'}), not {matrix.shape}.",
        )
    if not np.isfinite(matrix).all():
        raise FitError("invalid_data", "The samples hold NaN or infinity.")
    return matrix
