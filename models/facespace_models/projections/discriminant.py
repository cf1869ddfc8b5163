"""What the methods of linear discriminant analysis share."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from facespace_models.arrays import Floats, Integers
from facespace_models.errors import FitError
from facespace_models.projections.base import Memory, Size
from facespace_models.projections.linalg import TOLERANCE, Spectrum, positive_eigenpairs
from facespace_models.projections.linear import LinearMethod
from facespace_models.samples import Samples


@dataclass(frozen=True)
class Discriminant(LinearMethod):
    """A method that pulls people apart while it keeps each person's photos together."""

    components: int | None = field(
        default=None,
        metadata={
            "description": "How many components to keep. The default is all: people minus one.",
            "ge": 1,
            "le": 100_000,
        },
    )

    @property
    def count(self) -> int | None:
        return self.components

    def length(self, size: Size) -> int:
        return min(self.count or size.people, size.people, size.features)

    def memory(self, size: Size) -> Memory:
        kept, passing = super().memory(size)
        return Memory(kept, passing + size.people * size.smaller)

    def check_labels(self, labels: Integers) -> None:
        people = len(np.unique(labels))
        if people < 2:
            raise FitError(
                "too_few_people",
                f"{self.name} learns what sets people apart, so it needs at least two people "
                f"and has {people}. Enrol another person, or use method pca.",
            )
        if people == len(labels):
            raise FitError(
                "too_few_photos",
                f"{self.name} learns how one person's photos vary, and everyone has just one "
                "photo. Enrol more photos of each person, or use method pca.",
            )


class Between:
    """The between-person scatter H_Bᵀ H_B, in the space of the samples' `moment`.

    H_B is W A, for weights W that average each person. For wide samples `factor` is W and
    `applied` is H_B Aᵀ. For the others both are H_B.
    """

    def __init__(self, samples: Samples, people: Integers) -> None:
        self._wide = samples.wide
        sizes = np.bincount(people)
        weights = csr_array((sizes[people] ** -0.5, (people, np.arange(len(people)))))
        self.factor: Floats
        if samples.wide:
            # A's columns sum to zero, so this changes no product. It makes the rank exact.
            self.factor = weights.toarray() - np.sqrt(sizes)[:, None] / len(people)
        else:
            self.factor = samples.combine(weights)
        self.applied: Floats = np.asarray(weights @ samples.moment) if samples.wide else self.factor
        self.spread = float(np.vdot(self.factor, self.applied))
        if self.spread <= TOLERANCE * np.trace(samples.moment):
            raise FitError(
                "identical_images",
                "Everyone has identical images, so nothing sets the people apart. "
                "Enrol each person's own photos.",
            )
        if len(sizes) > samples.features:
            # Only H_Bᵀ H_B matters, and this factor has the same product with fewer rows.
            values, vectors = positive_eigenpairs(self.factor.T @ self.factor)
            self.factor = self.applied = (vectors * np.sqrt(values)).T

    def separate(self, spectrum: Spectrum, count: int | None = None) -> tuple[Floats, Floats]:
        """LDA among the first `count` principal components.

        Return the share of each direction's scatter that lies between people, and the directions
        (features, directions), each with a total scatter of one.
        """
        scale = spectrum.singular_values[:count]
        whitened = self.factor @ spectrum.vectors[:, :count]  # H_B V S⁻¹, which is W U
        if not self._wide:
            whitened /= scale
        if len(whitened) >= len(scale):  # solve in the smaller space
            whitened = whitened.T @ whitened
            shares, right = positive_eigenpairs(whitened)
        else:
            shares, left = positive_eigenpairs(whitened @ whitened.T)
            right = whitened.T @ (left / np.sqrt(shares))
        return shares, spectrum.directions(right / scale[:, None])
