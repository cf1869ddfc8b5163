"""LDA through the generalised SVD (Howland and Park, 2004), as Kim and Lee apply it to faces."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.projections.discriminant import Between, Discriminant
from facespace_models.projections.linalg import Spectrum
from facespace_models.samples import Samples

_TIE = 1e-6


@dataclass(frozen=True)
class LdaGsvd(Discriminant):
    """LDA through the generalised SVD, which stays valid with fewer photos than pixels."""

    name: ClassVar[str] = "lda_gsvd"

    def _basis(self, samples: Samples, people: Integers) -> Floats:
        # The paper decomposes K = (H_B; H_W). KᵀK is the total scatter, so the centred data
        # have the same singular values R and right vectors Q, and the paper's P₁ is H_B Q R⁻¹.
        separation, basis = Between(samples, people).separate(Spectrum(samples))

        # Every direction in which each person collapses to a point has separation 1. Among
        # those, the shortest has the most between-class scatter for its length: it goes first.
        tied = np.count_nonzero(separation > 1 - _TIE)
        rotation = np.linalg.eigh(basis[:, :tied].T @ basis[:, :tied])[1]
        basis[:, :tied] = basis[:, :tied] @ rotation
        return basis[:, : self.count]
