"""What every method is: frozen options whose `fit` returns a frozen projection."""

import operator
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import ClassVar, Literal, NamedTuple, Self, get_args, get_origin

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.errors import FitError
from facespace_models.samples import Samples

Arrays = Mapping[str, Numbers]

# An option's range is declared once, in its field's metadata, under these keys.
_BOUNDS = {
    "gt": (operator.gt, "above"),
    "ge": (operator.ge, "at least"),
    "le": (operator.le, "at most"),
}


class Size(NamedTuple):
    """How much there is to fit. `shape` is that of one sample."""

    samples: int
    people: int
    shape: tuple[int, ...]

    @property
    def features(self) -> int:
        return int(np.prod(self.shape))

    @property
    def smaller(self) -> int:
        return min(self.samples, self.features)


class Memory(NamedTuple):
    """Counts of doubles: those `kept` from a fit through its refits, and those `passing` in one."""

    kept: int
    passing: int


class Projection(ABC):
    """What a fit learnt."""

    @property
    @abstractmethod
    def components(self) -> int: ...

    @abstractmethod
    def transform(self, samples: ArrayLike) -> Floats:
        """Map samples like the fitted ones to one row each."""

    @abstractmethod
    def scaled(self, factor: float) -> Self:
        """The same projection, with its results multiplied."""

    @abstractmethod
    def to_arrays(self) -> dict[str, Numbers]:
        """All that the method's `load` needs."""


@dataclass(frozen=True)
class Options:
    """Fields whose metadata gives their range, or whose type lists their values."""

    def __post_init__(self) -> None:
        for option in fields(self):
            value = getattr(self, option.name)
            demands = [
                f"{words} {bound}"
                for key, (holds, words) in _BOUNDS.items()
                if value is not None
                and (bound := option.metadata.get(key)) is not None
                and not holds(value, bound)
            ]
            if get_origin(option.type) is Literal and value not in get_args(option.type):
                demands.append(" or ".join(get_args(option.type)))
            if option.type in (int, int | None) and value is not None and value % 1:
                demands.append("a whole number")
            if demands:
                raise FitError(
                    "invalid_option", f"{option.name} must be {demands[0]}, not {value}."
                )


@dataclass(frozen=True)
class Method(Options, ABC):
    """A way to learn a projection. Subclasses declare their options as fields."""

    name: ClassVar[str]
    needs_pixels: ClassVar[bool] = False
    # Other options than the defaults that a search should try.
    variants: ClassVar[tuple[Mapping[str, object], ...]] = ()

    @property
    def count(self) -> int | None:
        """The number of components asked for, where the options name one."""
        return None

    def check_labels(self, labels: Integers) -> None:
        """Refuse what can be refused from the labels alone."""
        if len(labels) < 2:
            raise FitError(
                "too_few_photos",
                f"{self.name} needs at least two photos and has {len(labels)}. Enrol more.",
            )

    def check_samples(self, samples: Samples, labels: Integers) -> None:
        """Refuse what can be refused without a decomposition."""
        if labels.shape != (len(samples),):
            raise FitError("invalid_data", f"Give one label for each of {len(samples)} samples.")
        if self.needs_pixels and samples.values.ndim != 3:
            raise FitError(
                "invalid_data", f"{self.name} takes images, as an array (samples, height, width)."
            )
        if len(samples) > 1 and all((row == samples.rows[0]).all() for row in samples.rows):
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

    def fit(self, samples: ArrayLike | Samples, labels: ArrayLike) -> Projection:
        """Learn from (samples, features) or (samples, height, width), and one label a sample."""
        projection = self.fit_at_most(samples, labels)
        self.check_components(projection)
        return projection

    def fit_at_most(self, samples: ArrayLike | Samples, labels: ArrayLike) -> Projection:
        """Like `fit`, but settle for fewer components. Refits on part of a gallery need this."""
        samples = Samples.of(samples)
        people = np.unique(np.asarray(labels), return_inverse=True)[1]
        self.check_samples(samples, people)
        return self._fit(samples, people)

    @abstractmethod
    def load(self, arrays: Arrays) -> Projection:
        """Restore what this method fitted, from its `to_arrays`."""

    @abstractmethod
    def memory(self, size: Size) -> Memory:
        """An upper estimate, without the samples."""

    @abstractmethod
    def length(self, size: Size) -> int:
        """The most numbers that a sample may be projected to."""

    @abstractmethod
    def _fit(self, samples: Samples, people: Integers) -> Projection:
        """Give up to `count` components, best first. `people` runs from 0 without gaps."""
