"""Kernel PCA."""

from dataclasses import dataclass, field
from typing import ClassVar, Literal

import numpy as np

from facespace_models.arrays import Floats
from facespace_models.errors import FitError
from facespace_models.projections.kernel import Kernel, KernelMethod
from facespace_models.samples import Samples, squared_distances

_DEGREE = 2


@dataclass(frozen=True)
class Kpca(KernelMethod):
    """Kernel PCA, with (x·y + 1)^degree or exp(-|x - y|² / 2 sigma²). Pixels run from 0 to 1."""

    name: ClassVar[str] = "kpca"
    variants = ({"kernel": "gaussian"},)
    kernel: Literal["polynomial", "gaussian"] = field(
        default="polynomial",
        metadata={"description": "The inner product that the faces are compared by."},
    )
    degree: int | None = field(
        default=None,
        metadata={
            "description": f"Of the polynomial kernel. The default is {_DEGREE}.",
            "ge": 1,
            "le": 10,
        },
    )
    sigma: float | None = field(
        default=None,
        metadata={
            "description": "Of the Gaussian kernel. The default is the root mean square distance "
            "between the faces.",
            "ge": 1e-6,
            "le": 1e6,
        },
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        for option, kernel in (("degree", "polynomial"), ("sigma", "gaussian")):
            if getattr(self, option) is not None and self.kernel != kernel:
                raise FitError(
                    "invalid_option",
                    f"{option} belongs to kernel {kernel}. Set that, or leave {option} out.",
                )

    def kernel_with(self, samples: Samples) -> Kernel:
        rows: Floats = np.asarray(samples.rows / samples.unit)
        if self.kernel == "polynomial":
            return lambda probes: self._polynomial(probes @ rows.T)
        mean = rows.mean(axis=0)
        rows -= mean
        lengths = np.einsum("ij,ij->i", rows, rows)

        def gaussian(probes: Floats) -> Floats:
            probes = probes - mean
            squares = np.sum(probes**2, axis=1, keepdims=True) + lengths - 2 * probes @ rows.T
            return self._gaussian(np.maximum(squares, 0), lengths)

        return gaussian

    def _gram(self, samples: Samples) -> Floats:
        products = samples.dots() if self.kernel == "polynomial" else samples.gram()
        products /= samples.unit**2
        if self.kernel == "polynomial":
            return self._polynomial(products)
        return self._gaussian(squared_distances(products), products.diagonal())

    def _polynomial(self, dots: Floats) -> Floats:
        dots += 1
        dots **= self.degree or _DEGREE
        return dots

    def _gaussian(self, squares: Floats, lengths: Floats) -> Floats:
        """`lengths` are the samples' squared distances from their mean."""
        variance = self.sigma**2 if self.sigma else 2 * lengths.sum() / (len(lengths) - 1)
        squares /= -2 * variance
        # Centring removes a constant anyway, and without it a wide kernel keeps its precision.
        return np.expm1(squares, out=squares)
