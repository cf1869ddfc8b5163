"""Regularised linear discriminant analysis."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.errors import FitError
from facespace_models.projections.discriminant import Discriminant, person_means
from facespace_models.projections.linalg import TOLERANCE, positive_eigenpairs


@dataclass(frozen=True)
class Rlda(Discriminant):
    """LDA with the within-person scatter shrunk towards a sphere, which curbs overfitting."""

    name: ClassVar[str] = "rlda"
    shrinkage: float = field(
        default=0.75,
        metadata={
            "description": "The sphere's share of the within-person scatter.",
            "ge": 1e-6,
            "le": 1,
        },
    )

    def _basis(self, centred: Floats, people: Integers) -> Floats:
        means, between = person_means(centred, people)
        within = centred
        within -= means[people]
        spread = float(np.vdot(within, within))
        if spread <= TOLERANCE * np.vdot(between, between):
            raise FitError(
                "identical_images",
                "Each person's images are identical, so rlda cannot learn how photos vary. "
                "Enrol different photos of each person, or use method pca.",
            )
        within *= np.sqrt(1 - self.shrinkage)
        solved = _solve_ridge(within, self.shrinkage * spread / within.shape[1], between.T)
        # If u is an eigenvector of H_B S⁻¹ H_Bᵀ, then g = S⁻¹ H_Bᵀ u solves S_B g = λ S g.
        separation, vectors = positive_eigenpairs(between @ solved)
        unit_variance = np.sqrt(len(people) / separation)
        return solved @ (vectors * unit_variance)[:, : self.count]


def _solve_ridge(rows: Floats, ridge: float, right: Floats) -> Floats:
    """Return `(HᵀH + ridge I)⁻¹ right` for H = `rows`, solving in the smaller space."""
    wide = len(rows) < rows.shape[1]
    gram = rows @ rows.T if wide else rows.T @ rows
    gram[np.diag_indices_from(gram)] += ridge
    if not wide:
        return np.linalg.solve(gram, right)
    # Woodbury: (HᵀH + rI)⁻¹ = (I - Hᵀ (HHᵀ + rI)⁻¹ H) / r
    solved: Floats = (right - rows.T @ np.linalg.solve(gram, rows @ right)) / ridge
    return solved
