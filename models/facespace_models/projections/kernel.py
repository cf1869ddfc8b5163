"""PCA in a space that is known by its inner products (Schölkopf, Smola and Müller, 1998)."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.projections.base import Arrays, Memory, Projection, Size
from facespace_models.projections.linalg import with_fixed_signs
from facespace_models.projections.principal import Principal
from facespace_models.samples import Samples, checked, double_centred, flat

Kernel = Callable[[Floats], Floats]
"""From rows (probes, features), divided by their unit, to their products with the samples."""


@dataclass(frozen=True, eq=False)
class Kernelised(Projection):
    """The map `(k(x, samples) - means) @ coefficients`.

    `places` holds the results for the samples, and `rest` the rows and results of others whose
    products came with the fit. Looking those up saves a pass over all the samples for each.
    """

    method: KernelMethod
    samples: Numbers
    means: Floats
    coefficients: Floats
    places: Floats
    rest: tuple[Numbers, Floats] | None = None

    @property
    def components(self) -> int:
        return int(self.coefficients.shape[1])

    def transform(self, samples: ArrayLike) -> Floats:
        rows = flat(checked(samples, self.samples[0].size))
        known = [self._known.get(row.tobytes()) for row in rows]
        result = np.empty((len(rows), self.components))
        for position, place in enumerate(known):
            if place is not None:
                result[position] = place
        if new := [position for position, place in enumerate(known) if place is None]:
            kernel, unit = self._kernel
            result[new] = (kernel(np.asarray(rows[new] / unit)) - self.means) @ self.coefficients
        return result

    def scaled(self, factor: float) -> Self:
        rest = self.rest and (self.rest[0], self.rest[1] * factor)
        coefficients, places = self.coefficients * factor, self.places * factor
        return replace(self, coefficients=coefficients, places=places, rest=rest)

    def to_arrays(self) -> dict[str, Numbers]:
        return {
            name: getattr(self, name) for name in ("samples", "means", "coefficients", "places")
        }

    @cached_property
    def _kernel(self) -> tuple[Kernel, float]:
        samples = Samples(self.samples)
        return self.method.kernel_with(samples), samples.unit

    @cached_property
    def _known(self) -> dict[bytes, Floats]:
        groups = [(self.samples, self.places), *([self.rest] if self.rest else [])]
        return {row.tobytes(): place for group in groups for row, place in zip(*group, strict=True)}


@dataclass(frozen=True)
class KernelMethod(Principal):
    def load(self, arrays: Arrays) -> Kernelised:
        means, coefficients, places = (
            np.asarray(arrays[name], float) for name in ("means", "coefficients", "places")
        )
        return Kernelised(self, arrays["samples"], means, coefficients, places)

    def memory(self, size: Size) -> Memory:
        kept = size.samples + 4 * self.length(size) + 4 * size.features
        return Memory(size.samples * kept, 6 * size.samples**2)

    def length(self, size: Size) -> int:
        return min(self.count or size.samples, size.samples)

    def _fit(self, samples: Samples, people: Integers) -> Kernelised:
        gram = self._gram(samples)
        values, vectors = self._leading(double_centred(gram))
        # This scale makes λ(a·a) one. Each vector a sums to zero, so a probe's own mean drops out.
        coefficients = with_fixed_signs(vectors - vectors.mean(axis=0)) / np.sqrt(values)
        means = gram.mean(axis=0)
        rest = self._rest(samples)
        rest = rest and (rest[0], (rest[1] - means) @ coefficients)
        places = coefficients * values
        return Kernelised(self, samples.values.copy(), means, coefficients, places, rest)

    @abstractmethod
    def kernel_with(self, samples: Samples) -> Kernel: ...

    @abstractmethod
    def _gram(self, samples: Samples) -> Floats:
        """The products of the samples with each other."""

    def _rest(self, samples: Samples) -> tuple[Numbers, Floats] | None:
        """Other rows whose products with the samples are at hand, and those products."""
        return None
