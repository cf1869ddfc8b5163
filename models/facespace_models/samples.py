"""Training samples, and the products of them that folds and methods can share.

Grey levels stay bytes. They are converted a block at a time, so a fit holds no floating-point
copy of a large gallery.
"""

import math
from collections.abc import Callable, Hashable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.errors import FitError

SHIFTS = ((1, 1), (0, 1), (2, 1), (1, 0), (1, 2))  # into an image padded by one pixel
WHITE = 255

_MIDDLE_GREY = 128
# Single precision holds whole numbers up to 2^24, which is this many products of 128 by 128.
_EXACT_TERMS = 1024
_COLUMNS_A_BLOCK = 256


def checked(values: ArrayLike, width: int | None = None) -> Numbers:
    """Vectors (samples, features) or images (samples, height, width), as bytes or as doubles."""
    array = np.asarray(values)
    if array.ndim not in (2, 3) or width not in (None, math.prod(array.shape[1:])):
        raise FitError(
            "invalid_data",
            f"Expected an array of shape (samples, {width or 'features'}), not {array.shape}.",
        )
    if array.dtype == np.uint8:
        return array
    array = np.asarray(array, np.float64)
    if not np.isfinite(array).all():
        raise FitError("invalid_data", "The samples hold NaN or infinity.")
    return array


def flat(values: Numbers) -> Numbers:
    return values.reshape(len(values), math.prod(values.shape[1:]))


class Samples:
    """Vectors (samples, features), or images (samples, height, width) of grey levels up to 255.

    `samples[indexes]` is a part that takes its products from the whole, where that is quicker.
    Below, A stands for the centred rows.
    """

    def __init__(self, values: ArrayLike) -> None:
        self.values = checked(values)
        self.rows = flat(self.values)
        self._part_of: tuple[Samples, Integers] | None = None
        self._kept: dict[Hashable, Any] = {}

    @classmethod
    def of(cls, values: ArrayLike | Samples) -> Samples:
        return values if isinstance(values, Samples) else cls(values)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, indexes: Integers) -> Samples:
        part = Samples(self.values[indexes])
        if len(self) <= 2 * len(indexes) and len(np.unique(indexes)) == len(indexes):
            part._part_of = self, indexes
        return part

    @property
    def features(self) -> int:
        return int(self.rows.shape[1])

    @property
    def wide(self) -> bool:
        return len(self) < self.features

    @property
    def unit(self) -> float:
        """What a kernel divides the values by, so that grey levels run from 0 to 1."""
        return WHITE if self.values.ndim == 3 else 1

    @cached_property
    def mean(self) -> Floats:
        total = self.rows.sum(axis=0, dtype=np.uint32 if self.rows.dtype == np.uint8 else None)
        return np.asarray(total / len(self))

    @cached_property
    def shifted(self) -> Samples:
        """The images, and then four copies of them, each moved by one pixel."""
        if self._part_of:
            whole, indexes = self._part_of
            return whole.shifted[(len(whole) * np.arange(len(SHIFTS))[:, None] + indexes).ravel()]
        height, width = self.values.shape[1:]
        padded = np.pad(self.values, ((0, 0), (1, 1), (1, 1)), mode="edge")
        return Samples(np.concatenate([padded[:, y:, x:][:, :height, :width] for y, x in SHIFTS]))

    def keep[Kept](self, key: Hashable, compute: Callable[[], Kept]) -> Kept:
        """Compute something of these samples once."""
        if key not in self._kept:
            self._kept[key] = compute()
        kept: Kept = self._kept[key]
        return kept

    def pairs(self, key: Hashable, compute: Callable[[Samples], Floats]) -> Floats:
        """A matrix (samples, samples) whose entries depend on their two samples alone."""
        if self._part_of is None:
            return self.keep(key, lambda: compute(self))
        whole, indexes = self._part_of
        return whole.pairs(key, compute)[indexes][:, indexes]

    def with_the_rest(
        self, key: Hashable, compute: Callable[[Samples], Floats]
    ) -> tuple[Numbers, Floats]:
        """The rows of the samples that were left out of this part, and their `pairs` with it."""
        whole, indexes = self._part_of or (self, np.arange(len(self)))
        rest = np.setdiff1d(np.arange(len(whole)), indexes)
        return whole.rows[rest], whole.pairs(key, compute)[rest][:, indexes]

    def dots(self) -> Floats:
        """The inner products of the rows as they are."""
        # With x = x' + o: x·y = x'·y' + s(x) + s(y), where s(x) = o·x - o·o/2.
        origin = self._origin
        if isinstance(origin, int):
            shares = origin * (self.rows.sum(axis=1, dtype=np.uint32) - origin * self.features / 2)
        else:
            shares = self.rows @ origin - origin @ origin / 2
        dots: Floats = self._shifted_gram() + shares
        dots += shares[:, None]
        return dots

    def gram(self) -> Floats:
        """A Aᵀ."""
        return double_centred(self._shifted_gram())

    @cached_property
    def moment(self) -> Floats:
        """The smaller of A Aᵀ and AᵀA. They have the same eigenvalues."""
        if self.wide:
            return self.gram()
        offset = self.mean - self._origin
        scatter: Floats = np.outer(-len(self) * offset, offset)
        scatter += self._shifted_scatter()
        return scatter

    def combine(self, weights: Floats | csr_array) -> Floats:
        """`weights` (combinations, samples) times A."""
        combined = np.empty((weights.shape[0], self.features))
        for start in range(0, self.features, _COLUMNS_A_BLOCK):
            block = slice(start, start + _COLUMNS_A_BLOCK)
            centred: Floats = np.asarray(self.rows[:, block] - self.mean[block])
            combined[:, block] = weights @ centred
        return combined

    @cached_property
    def _origin(self) -> Floats | int:
        """A point near the mean that the whole and its parts share. It keeps products small."""
        if self._part_of:
            return self._part_of[0]._origin
        return _MIDDLE_GREY if self.rows.dtype == np.uint8 else self.mean

    def _shifted_gram(self) -> Floats:
        return self.pairs("gram", lambda whole: _products(whole._shifted_rows(whole.rows)))

    def _shifted_scatter(self) -> Floats:
        if self._part_of is None:
            return self.keep("scatter", lambda: _products(self._shifted_rows(self.rows).T))
        whole, indexes = self._part_of
        rest = _products(self._shifted_rows(np.delete(whole.rows, indexes, axis=0)).T)
        return np.subtract(whole._shifted_scatter(), rest, out=rest)

    def _shifted_rows(self, rows: Numbers) -> Numbers:
        if rows.dtype == np.uint8:
            return (rows - np.uint8(_MIDDLE_GREY)).view(np.int8)
        return rows - self._origin


def _products(rows: Numbers) -> Floats:
    """`rows` times their transpose. For bytes, single precision is twice as quick and exact."""
    if rows.dtype != np.int8:
        return np.asarray(rows @ rows.T, np.float64)
    total = np.zeros((len(rows), len(rows)))
    partial = np.empty(total.shape, np.float32)
    for start in range(0, rows.shape[1], _EXACT_TERMS):
        block = rows[:, start : start + _EXACT_TERMS].astype(np.float32)
        total += np.matmul(block, block.T, out=partial)
    return total


def double_centred(products: Floats) -> Floats:
    """From the inner products of some points to those of the same points less their mean."""
    means = products.mean(axis=0)
    centred: Floats = products - means
    centred -= (means - means.mean())[:, None]
    return centred


def squared_distances(products: Floats) -> Floats:
    """From the inner products of some points to their squared distances."""
    lengths = products.diagonal()
    squares: Floats = np.maximum(lengths + lengths[:, None] - 2 * products, 0)
    return squares
