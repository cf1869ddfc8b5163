"""How a method is applied to face crops."""

from dataclasses import dataclass

import numpy as np

from facespace_models import appearance
from facespace_models.arrays import Integers, Numbers
from facespace_models.knn import DEFAULT_K
from facespace_models.projections import Method, Projection

_OFFSETS = ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2))  # into a crop padded by one pixel


@dataclass(frozen=True)
class Recipe:
    """A method, the k of the vote, and whether to fit on shifted copies of each crop too."""

    method: Method
    k: int = DEFAULT_K
    shifts: bool = False

    def fit(self, crops: Numbers, people: Integers) -> Projection:
        """Fit on (faces, height, width), with as many of the components asked for as exist."""
        faces, height, width = crops.shape
        samples = crops.reshape(faces, height * width)
        if self.shifts:
            # Copies would disguise identical images, or one photo each, as variety.
            self.method.check_samples(samples, people)
            padded = np.pad(crops, ((0, 0), (1, 1), (1, 1)), mode="edge")
            copies = [padded[:, y : y + height, x : x + width] for y, x in _OFFSETS]
            samples = np.concatenate(copies).reshape(-1, height * width)
            people = np.tile(people, len(copies))
        return self.method.fit_at_most(samples, people)

    def memory_needed(self, faces: int, pixels: int) -> int:
        """An upper estimate of the bytes that training holds at once."""
        samples = faces * len(_OFFSETS) if self.shifts else faces
        smaller = min(samples, pixels)
        copies_of_the_data = samples * (27 * pixels + 8 * appearance.LENGTH)
        decomposition_and_bases = 32 * smaller * (smaller + pixels)
        return copies_of_the_data + decomposition_and_bases
