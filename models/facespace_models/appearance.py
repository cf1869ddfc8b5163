"""A face's appearance: the untrained half of its signature.

A projection keeps what tells the enrolled people apart and discards the rest, which is what
shows that a stranger is none of them. With three people LDA keeps two numbers, and every
stranger lands near somebody. The appearance restores that evidence: the crop, band-passed to
drop lighting and noise, on a fixed grid whatever the crop's size.

Stored calibrations depend on these constants.
"""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from facespace_models.arrays import Floats, Numbers, unit_rows

_ROWS, _COLUMNS = 30, 25
_FINE, _COARSE = 0.5, 3.0  # Gaussian widths of the band's two edges, in grid cells

LENGTH = _ROWS * _COLUMNS


def appearance(crops: Numbers) -> Floats:
    """Map (crops, height, width) to unit vectors (crops, LENGTH). A flat crop maps to zero."""
    return unit_rows(_band_pass(crops)[:, 1:-1, 1:-1].reshape(len(crops), LENGTH))


def shifted_appearances(crops: Numbers) -> Floats:
    """Map crops to (crops, 9, LENGTH): each one's appearance, moved by up to one cell each way."""
    windows = sliding_window_view(_band_pass(crops), (_ROWS, _COLUMNS), axis=(1, 2))
    return unit_rows(windows.reshape(len(crops), -1, LENGTH))


def _band_pass(crops: Numbers) -> Floats:
    """Sample a difference of Gaussians on the grid and on one more cell all round it."""
    height, width = crops.shape[-2:]
    pixels = crops.astype(np.float64)
    fine, coarse = (
        _smoothing(height, _ROWS, sigma) @ pixels @ _smoothing(width, _COLUMNS, sigma).T
        for sigma in (_FINE, _COARSE)
    )
    return np.asarray(fine - coarse)


@lru_cache(maxsize=64)
def _smoothing(pixels: int, cells: int, sigma: float) -> Floats:
    """The (cells + 2, pixels) matrix that blurs one axis and samples it at the cells' centres."""
    pixel_centres = (np.arange(pixels) + 0.5) * cells / pixels
    cell_centres = np.arange(-1, cells + 1) + 0.5
    weights = np.exp(-0.5 * ((pixel_centres - cell_centres[:, None]) / sigma) ** 2)
    weights[weights < 1e-30] = 0  # subnormal numbers make a product many times slower
    normalised: Floats = weights / weights.sum(axis=1, keepdims=True)
    return normalised
