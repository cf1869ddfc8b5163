"""What the methods of linear discriminant analysis share."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import csr_array

from facespace_models.arrays import Floats, Integers
from facespace_models.errors import FitError
from facespace_models.projections.base import Method
from facespace_models.projections.linalg import TOLERANCE


@dataclass(frozen=True)
class Discriminant(Method):
    """A method that pulls people apart while it keeps each person's photos together."""

    components: int | None = field(
        default=None,
        metadata={
            "description": "How many components to keep. The default is all: people minus one.",
            "ge": 1,
            "le": 100_000,
        },
    )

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


def person_means(centred: Floats, people: Integers) -> tuple[Floats, Floats]:
    """Return each person's mean, and H_B, such that the between-class scatter is H_Bᵀ H_B."""
    sizes = np.bincount(people)
    averaging = csr_array((1 / sizes[people], (people, np.arange(len(people)))))
    means: Floats = averaging @ centred
    between: Floats = means * np.sqrt(sizes)[:, None]
    if np.vdot(between, between) <= TOLERANCE * np.vdot(centred, centred):
        raise FitError(
            "identical_images",
            "Everyone has identical images, so nothing sets the people apart. "
            "Enrol each person's own photos.",
        )
    if len(between) > between.shape[1]:
        # Only H_Bᵀ H_B matters, and the triangular factor has the same product with fewer rows.
        between = np.asarray(np.linalg.qr(between, mode="r"))
    return means, between
