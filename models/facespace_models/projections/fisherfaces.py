"""Fisherfaces (Belhumeur, Hespanha and Kriegman, 1997)."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.projections.discriminant import Between, Discriminant
from facespace_models.projections.linalg import Spectrum
from facespace_models.samples import Samples

_LEAST_WITHIN = 1e-6  # copies of one photo can leave a direction with no scatter within people


@dataclass(frozen=True)
class Fisherfaces(Discriminant):
    """PCA, and then classical LDA on its components."""

    name: ClassVar[str] = "fisherfaces"
    pca_components: int | None = field(
        default=None,
        metadata={
            "description": "The size of the PCA stage, capped at photos minus people. That many "
            "is ill-conditioned, so the default is half of it.",
            "ge": 1,
            "le": 100_000,
        },
    )

    def _basis(self, samples: Samples, people: Integers) -> Floats:
        freedom = len(people) - int(people.max()) - 1
        stage = min(self.pca_components or max((freedom + 1) // 2, self.count or 1), freedom)
        shares, basis = Between(samples, people).separate(Spectrum(samples), stage)
        unit_variance = np.sqrt(len(people) / np.maximum(1 - shares, _LEAST_WITHIN))
        return (basis * unit_variance)[:, : self.count]
