"""Projected faces on a plane, for drawing."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.projections.linalg import with_fixed_signs

_NOISE = 1e-6  # of the faces' spread


def leading_axes(centred: Floats, people: Integers, count: int) -> Floats:
    """Up to `count` orthonormal columns along which the people's means differ most.

    Where the means span too few, as those of two people do, the faces' own spread gives the rest.
    """
    floor = _NOISE * float(np.linalg.norm(centred))

    def principal(rows: Floats, count: int) -> Floats:
        _, values, axes = np.linalg.svd(rows, full_matrices=False)
        return np.asarray(axes[values > floor][:count].T)

    means = np.array([centred[people == person].mean(axis=0) for person in np.unique(people)])
    axes = principal(means - means.mean(axis=0), count)
    if missing := count - axes.shape[1]:
        axes = np.hstack([axes, principal(centred - centred @ axes @ axes.T, missing)])
    return with_fixed_signs(axes) if axes.size else axes


@dataclass(frozen=True, eq=False)
class Plane:
    """An orthogonal view. A projection of two dimensions is only turned, and keeps its distances.

    `share` is how much of the faces' variance it shows.
    """

    centre: Floats
    axes: Floats
    share: float

    @classmethod
    def fit(cls, projected: Floats, people: Integers) -> Self:
        """The plane that sets these people furthest apart, given (faces, length)."""
        centre = projected.mean(axis=0, dtype=float)
        centred = projected - centre
        axes = leading_axes(centred, people, 2)
        whole = float(np.sum(centred**2))
        share = float(np.sum((centred @ axes) ** 2)) / whole if axes.size else 1
        return cls(centre, np.pad(axes, ((0, 0), (0, 2 - axes.shape[1]))), share)

    def place(self, projected: Floats) -> Floats:
        """Return (faces, 2)."""
        return np.asarray((projected - self.centre) @ self.axes)
