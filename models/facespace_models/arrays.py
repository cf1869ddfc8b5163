"""Array types and the one operation on them that every module needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Numbers = NDArray[np.number[Any]]


def unit_rows(rows: Floats) -> Floats:
    """Scale along the last axis to length one. Rows of mere rounding noise become zero."""
    length = np.sqrt(np.einsum("...i,...i->...", rows, rows))[..., None]
    scaled: Floats = rows / np.where(length > 1e-9, length, np.inf)
    return scaled
