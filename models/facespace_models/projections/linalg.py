"""Eigenproblems, solved in the smaller of sample space and feature space.

NumPy's LAPACK bindings are used rather than SciPy's because they release the GIL, so other
threads keep answering while a large matrix is decomposed.
"""

import numpy as np

from facespace_models.arrays import Floats

TOLERANCE = 1e-10
"""Eigenvalues under this share of the largest are rounding noise."""


def positive_eigenpairs(symmetric: Floats) -> tuple[Floats, Floats]:
    """Return the eigenvalues that are not zero, largest first, and their vectors as columns."""
    values, vectors = np.linalg.eigh(symmetric)
    rank = np.count_nonzero(values > TOLERANCE * values[-1])
    return values[::-1][:rank], np.ascontiguousarray(vectors[:, ::-1][:, :rank])


class RowSpace:
    """The thin SVD `A = U S Vᵀ` of (samples, features), without U, and with V formed on demand."""

    def __init__(self, rows: Floats) -> None:
        self._rows = rows if len(rows) < rows.shape[1] else None
        squares, self._vectors = positive_eigenpairs(
            rows.T @ rows if self._rows is None else rows @ rows.T
        )
        self.singular_values: Floats = np.sqrt(squares)

    def axes(self, count: int) -> Floats:
        """The first `count` columns of V."""
        if self._rows is None:
            return self._vectors[:, :count]
        # V = Aᵀ U S⁻¹
        return self._rows.T @ (self._vectors[:, :count] / self.singular_values[:count])

    def whiten(self, rows: Floats) -> Floats:
        """Return `rows V S⁻¹`: coordinates in which AᵀA is the identity."""
        if self._rows is None:
            return rows @ self._vectors / self.singular_values
        return rows @ self._rows.T @ self._vectors / self.singular_values**2

    def directions(self, whitened: Floats) -> Floats:
        """Return `V S⁻¹ whitened`: directions of the whitened space, back among the features."""
        scale = self.singular_values[:, None]
        if self._rows is None:
            return self._vectors @ (whitened / scale)
        return self._rows.T @ (self._vectors @ (whitened / scale**2))
