"""A matrix that takes and drops rows by key, and never copies the others."""

from collections.abc import Hashable, Sequence

import numpy as np

from facespace_models.arrays import Floats

_FIRST_BLOCK = 64  # rows; each further block doubles, so a scan takes few products at any size


class Rows[Key: Hashable]:
    def __init__(self) -> None:
        self._keys: list[Key] = []
        self._positions: dict[Key, int] = {}
        self._blocks: list[Floats] = []

    def __len__(self) -> int:
        return len(self._keys)

    def extend(self, keys: Sequence[Key], rows: Floats) -> None:
        """Add (keys, length), under keys that are not there yet."""
        end = len(self)
        self._positions.update(zip(keys, range(end, end + len(keys)), strict=True))
        self._keys += keys
        while len(rows):
            block, offset = _place(end)
            if block == len(self._blocks):
                self._blocks.append(np.zeros((_FIRST_BLOCK << block, rows.shape[1]), rows.dtype))
            room = self._blocks[block][offset : offset + len(rows)]
            room[:] = rows[: len(room)]
            rows, end = rows[len(room) :], end + len(room)

    def remove(self, key: Key) -> None:
        """The last row moves into the gap, and its old place is wiped."""
        gap, last = self._positions[key], self._row(len(self) - 1)
        self._row(gap)[:] = last
        last[:] = 0
        self._keys[gap] = self._keys[-1]
        self._positions[self._keys[gap]] = gap
        del self._keys[-1], self._positions[key]

    def best(self, vector: Floats, count: int) -> list[Key]:
        """The keys of the rows with the greatest products with the vector, in no order."""
        if len(self) <= count:
            return list(self._keys)
        last, end = _place(len(self) - 1)
        filled = [*self._blocks[:last], self._blocks[last][: end + 1]]
        vector = vector.astype(filled[0].dtype, copy=False)
        products = np.concatenate([block @ vector for block in filled])
        return [self._keys[i] for i in np.argpartition(products, -count)[-count:].tolist()]

    def _row(self, position: int) -> Floats:
        block, offset = _place(position)
        return self._blocks[block][offset, :]


def _place(position: int) -> tuple[int, int]:
    """The block that holds a row, and the row's offset in it."""
    block = (position // _FIRST_BLOCK + 1).bit_length() - 1
    return block, position - _FIRST_BLOCK * (2**block - 1)
