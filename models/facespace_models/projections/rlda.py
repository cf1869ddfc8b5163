"""Regularised linear discriminant analysis."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.errors import FitError
from facespace_models.projections.discriminant import Between, Discriminant
from facespace_models.projections.linalg import TOLERANCE, positive_eigenpairs
from facespace_models.samples import Samples


@dataclass(frozen=True)
class Rlda(Discriminant):
    """LDA with the within-person scatter shrunk towards a sphere, which curbs overfitting."""

    name: ClassVar[str] = "rlda"
    variants = ({"shrinkage": 0.3},)
    shrinkage: float = field(
        default=0.75,
        metadata={
            "description": "The sphere's share of the within-person scatter.",
            "ge": 1e-6,
            "le": 1,
        },
    )

    def _basis(self, samples: Samples, people: Integers) -> Floats:
        between = Between(samples, people)
        within = float(np.trace(samples.moment)) - between.spread
        if within <= TOLERANCE * between.spread:
            raise FitError(
                "identical_images",
                "Each person's images are identical, so rlda cannot learn how photos vary. "
                "Enrol different photos of each person, or use method pca.",
            )
        # Adding the between-person scatter to the shrunk S changes no eigenvector. It gives a
        # matrix T that is the total scatter plus a ridge, which all methods and folds share.
        kept = 1 - self.shrinkage
        ridged = kept * samples.moment
        ridged[np.diag_indices_from(ridged)] += self.shrinkage * within / samples.features
        solved = np.linalg.solve(ridged, between.factor.T)
        del ridged
        # If H_B T⁻¹ H_Bᵀ u = μu, then g = T⁻¹ H_Bᵀ u solves S_B g = μ T g, with gᵀ T g = μ.
        shares, vectors = positive_eigenpairs(between.applied @ solved)
        unit_variance = np.sqrt(len(people) / shares / np.maximum(1 - kept * shares, TOLERANCE))
        solved = solved @ (vectors * unit_variance)[:, : self.count]
        # For wide samples: (AᵀA + rI)⁻¹ Aᵀ = Aᵀ (AAᵀ + rI)⁻¹
        return samples.combine(solved.T).T if samples.wide else solved
