"""Polynomial PCA (Chattopadhyay, "Polynomial PCA for Face Recognition", chapters 3 and 4).

The paper builds a map of each image, with one entry for each pair of pixels. PCA needs only the
maps' inner products. For the pixel-wise product z of two images, that of their pair terms is the
sum of z_i z_j over the kept pairs, so the maps are never built and full-size images are exact.
"""

from dataclasses import dataclass, field
from functools import partial
from typing import ClassVar, Literal

import numpy as np

from facespace_models.arrays import Floats, Numbers
from facespace_models.errors import FitError
from facespace_models.projections.kernel import Kernel, KernelMethod
from facespace_models.samples import Samples

# For each map: the weight of Σz^p for each power p, and the weight of the pair terms.
_TERMS: dict[str, tuple[dict[float, float], float]] = {
    "quadratic": ({1: 1, 2: 1}, 1),
    "root": ({0.5: 1, 1: 2, 2: 1}, 2),
    "cubic": ({1: 1, 2: 1, 3: 1}, 1),
}
_PIXELS_A_BLOCK = 40_000  # stays in the processor's cache


@dataclass(frozen=True)
class PolynomialPca(KernelMethod):
    """PCA on the pixels, from 0 to 1, together with their powers and the products of pairs."""

    name: ClassVar[str] = "polynomial_pca"
    needs_pixels = True
    terms: Literal["quadratic", "root", "cubic"] = field(
        default="quadratic",
        metadata={
            "description": "`quadratic` is x, x² and the products. `cubic` adds x³. `root` adds "
            "√x, and multiplies x and the products by √2."
        },
    )
    neighbourhood: int | None = field(
        default=None,
        metadata={
            "description": "Keep only the pairs that are less than this far apart in both row "
            "and column. The default is all pairs.",
            "ge": 1,
            "le": 256,
        },
    )

    def kernel_with(self, samples: Samples) -> Kernel:
        return partial(self._products, powers=self._powers(samples), shape=samples.values.shape[1:])

    def _gram(self, samples: Samples) -> Floats:
        return samples.pairs((self.terms, self.neighbourhood), self._all_products)

    def _rest(self, samples: Samples) -> tuple[Numbers, Floats]:
        return samples.with_the_rest((self.terms, self.neighbourhood), self._all_products)

    def _all_products(self, samples: Samples) -> Floats:
        powers = self._powers(samples)
        return self._products(powers[1], powers, samples.values.shape[1:])

    def _powers(self, samples: Samples) -> dict[float, Floats]:
        rows: Floats = np.divide(samples.rows, samples.unit)
        return {power: _raised(rows, power) for power in _TERMS[self.terms][0]}

    def _products(
        self, probes: Floats, powers: dict[float, Floats], shape: tuple[int, ...]
    ) -> Floats:
        """`powers` holds the samples' rows, raised to each power."""
        weights, pair_weight = _TERMS[self.terms]
        symmetric = probes is powers[1]
        sums = {
            power: (rows if symmetric else _raised(probes, power)) @ rows.T
            for power, rows in powers.items()
        }
        # Both count each pair twice, and each pixel with itself.
        ordered_pairs: Floats
        if self.neighbourhood is None:
            ordered_pairs = sums[1] ** 2
        else:
            ordered_pairs = _near_pairs(probes, powers[1], shape, self.neighbourhood, symmetric)
        products: Floats = (ordered_pairs - sums[2]) * (pair_weight / 2)
        for power, weight in weights.items():
            products += weight * sums[power]
        return products


def _raised(rows: Floats, power: float) -> Floats:
    if power < 1 and (rows < 0).any():
        raise FitError("invalid_data", "The terms root take no negative grey levels.")
    return rows if power == 1 else rows**power


def _near_pairs(
    probes: Floats, rows: Floats, shape: tuple[int, ...], reach: int, symmetric: bool
) -> Floats:
    """For each probe and row, the sum of z times its box filter."""
    height, width = shape
    down, across = (
        (np.abs(np.arange(side) - np.arange(side)[:, None]) < reach).astype(float) for side in shape
    )
    sums = np.zeros((len(probes), len(rows)))
    step = _PIXELS_A_BLOCK // (height * width) + 1
    for start in range(0, len(rows), step):
        block = slice(start, start + step)
        for position in range(start if symmetric else 0, len(probes)):
            z = rows[block] * probes[position]
            # The filter is separable and symmetric, so each factor takes one direction of it.
            vertical = (down @ z.reshape(-1, height, width)).reshape(z.shape)
            horizontal = (z.reshape(-1, width) @ across).reshape(z.shape)
            sums[position, block] = np.vecdot(vertical, horizontal)
    return np.tril(sums) + np.tril(sums, -1).T if symmetric else sums
