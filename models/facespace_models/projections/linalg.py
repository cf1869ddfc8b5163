"""Eigenproblems, solved in the smaller of sample space and feature space.

Dense problems go through NumPy's LAPACK bindings rather than SciPy's, because those release the
GIL, so other threads keep answering while a large matrix is decomposed.
"""

import numpy as np
from scipy.sparse.linalg import ArpackError, eigsh

from facespace_models.arrays import Floats
from facespace_models.errors import FitError
from facespace_models.samples import Samples

TOLERANCE = 1e-10
"""Eigenvalues under this share of the largest are rounding noise."""

_LANCZOS_FROM, _LANCZOS_SHARE = 256, 1 / 8  # for a smaller size or more pairs, dense is as quick
_SINGLE_RANGE = 1e-4  # single precision resolves eigenvalues down to this share of the largest


def positive_eigenpairs(symmetric: Floats, count: int | None = None) -> tuple[Floats, Floats]:
    """Up to `count` eigenvalues that are not zero, largest first, and their vectors as columns."""
    values, vectors = _few_eigenpairs(symmetric, count) or np.linalg.eigh(symmetric)
    if not values[-1] > 0:
        raise FitError(
            "identical_images", "Nothing sets these images apart. Enrol different photos."
        )
    rank = min(int(np.count_nonzero(values > TOLERANCE * values[-1])), count or len(values))
    return values[::-1][:rank], np.ascontiguousarray(vectors[:, ::-1][:, :rank])


def _few_eigenpairs(symmetric: Floats, count: int | None) -> tuple[Floats, Floats] | None:
    """The largest pairs by Lanczos iteration, smallest first, where that is quicker and sound."""
    size = len(symmetric)
    if count is None or size < _LANCZOS_FROM or count > _LANCZOS_SHARE * size:
        return None
    scale = float(symmetric.diagonal().max()) or 1
    single = np.multiply(symmetric, 1 / scale, out=np.empty((size, size), np.float32))
    start = np.random.default_rng(0).standard_normal(size, np.float32)
    try:
        values, vectors = eigsh(single, count, which="LA", v0=start)
    except ArpackError:
        return None
    if values[0] <= _SINGLE_RANGE * values[-1]:
        return None
    return scale * values.astype(float), vectors.astype(float)


def with_fixed_signs(vectors: Floats) -> Floats:
    """An eigenvector's sign is arbitrary: make each column's largest entry positive."""
    flipped = vectors.max(axis=0) < -vectors.min(axis=0) * (1 + 1e-9)
    return np.multiply(vectors, np.where(flipped, -1, 1), order="C")


class Spectrum:
    """The thin SVD `A = U S Vᵀ` of centred samples, or its first `count` terms.

    `vectors` is U for wide samples and V for the others.
    """

    def __init__(self, samples: Samples, count: int | None = None) -> None:
        self._samples = samples
        squares, self.vectors = samples.keep(
            ("spectrum", count), lambda: positive_eigenpairs(samples.moment, count)
        )
        self.singular_values: Floats = np.sqrt(squares)

    def directions(self, coordinates: Floats) -> Floats:
        """Return `V coordinates`. With fewer rows than V has columns, the first columns count."""
        vectors, scale = self.vectors[:, : len(coordinates)], self.singular_values
        if not self._samples.wide:
            return np.asarray(vectors @ coordinates)
        # V = Aᵀ U S⁻¹
        return self._samples.combine(
            (vectors @ (coordinates / scale[: len(coordinates), None])).T
        ).T

    def axes(self, count: int) -> Floats:
        """The first `count` columns of V."""
        return self.directions(np.eye(count)) if self._samples.wide else self.vectors[:, :count]

    def coordinates(self) -> Floats:
        """Return `A V`."""
        if self._samples.wide:
            return self.vectors * self.singular_values
        return np.asarray((self._samples.rows - self._samples.mean) @ self.vectors)
