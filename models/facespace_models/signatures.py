"""Turn features into signatures, the unit vectors that the k-NN rule compares.

A signature joins the projected features with an untrained part, which holds what the projection
discards. The distance between two signatures runs from 0 (the same image) to 2.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from facespace_models.appearance import appearance, shifted_appearances
from facespace_models.arrays import Floats, Numbers, unit_rows
from facespace_models.projections import Projection

Features = Literal["pixels", "embedding"]

BATCH = 512
_PROBES_A_BATCH = 16
_PROJECTED_WEIGHT = 0.6  # beside an embedding; more lets strangers through in small galleries


def in_batches(work: Callable[[Numbers], Floats], crops: Numbers) -> Floats:
    """Map crops to one row each, with few of them converted at a time."""
    first = work(crops[:BATCH])
    if len(crops) <= BATCH:
        return first
    rows = np.empty((len(crops), first.shape[1]), first.dtype)
    rows[:BATCH] = first
    for start in range(BATCH, len(crops), BATCH):
        rows[start : start + BATCH] = work(crops[start : start + BATCH])
    return rows


@dataclass(frozen=True)
class Encoder:
    """Joins the direction of a projected crop with its appearance, in equal halves.

    With no projection, all crops agree in the projected half.
    """

    projection: Projection | None

    def enrolled(self, crops: Numbers) -> Floats:
        """Map (crops, height, width) to one signature a crop."""
        return in_batches(self.encode, crops)

    def by_person[Key: Hashable](
        self, crops: Numbers, people: Sequence[Key]
    ) -> Iterator[dict[Key, Floats]]:
        """Each person's signatures, for an index to take a batch at a time."""
        positions: dict[Key, list[int]] = {}
        for position, person in enumerate(people):
            positions.setdefault(person, []).append(position)
        batch: list[int] = []
        spans: dict[Key, slice] = {}
        for number, (person, own) in enumerate(positions.items(), 1):
            spans[person] = slice(len(batch), len(batch) + len(own))
            batch += own
            if len(batch) >= BATCH // 2 or number == len(positions):
                signatures = self.enrolled(crops[batch])
                yield {each: signatures[span] for each, span in spans.items()}
                batch, spans = [], {}

    def probe(self, crop: Numbers) -> Floats:
        """Map one crop to several views, so that a click slightly off the eye still matches."""
        return self.views(crop[None])[0, :, :]

    def probes(self, crops: Numbers) -> Iterator[Floats]:
        for start in range(0, len(crops), _PROBES_A_BATCH):
            yield from self.views(crops[start : start + _PROBES_A_BATCH])

    def encode(self, crops: Numbers) -> Floats:
        return join(self._direction(crops), appearance(crops), 1 / np.sqrt(2))

    def views(self, crops: Numbers) -> Floats:
        """Return (crops, views, length)."""
        return join(self._direction(crops)[:, None], shifted_appearances(crops), 1 / np.sqrt(2))

    def _direction(self, crops: Numbers) -> Floats:
        if self.projection is None:
            return np.ones((len(crops), 1))
        return self._on_sphere(self.projection.transform(crops))

    def _on_sphere(self, projected: Floats) -> Floats:
        return unit_rows(projected)


class MeasuredEncoder(Encoder):
    """Keeps the distances of a projection whose results are about one long, not just its angles.

    The inverse stereographic projection leaves distances at length one as they are, and bounds
    all others by 2.
    """

    def _on_sphere(self, projected: Floats) -> Floats:
        squares = np.sum(projected**2, axis=1, keepdims=True)
        return np.asarray(np.hstack([2 * projected, squares - 1]) / (squares + 1))


class EmbeddingEncoder(Encoder):
    """Takes each crop as its embedding, a unit vector, and joins that with its projection.

    The projected part keeps its length. It is short for people whom the projection never saw, so
    those who are enrolled later match by their embeddings, undisturbed.
    """

    def encode(self, crops: Numbers) -> Floats:
        if self.projection is None:
            return np.asarray(crops, np.float32)
        projected = self.projection.transform(crops)
        # An overfitted projection throws unseen faces far out, where they would meet by chance.
        projected /= np.maximum(np.sum(projected**2, axis=1, keepdims=True), 1)
        joined = np.hstack([_PROJECTED_WEIGHT * projected, crops])
        return np.asarray(unit_rows(joined), np.float32)

    def views(self, crops: Numbers) -> Floats:
        return self.encode(crops)[:, None]


def join(left: Floats, right: Floats, factor: float = 1) -> Floats:
    """Side by side. Rounding to single precision last keeps a row independent of its batch."""
    cut = left.shape[-1]
    leading = np.broadcast_shapes(left.shape[:-1], right.shape[:-1])
    joined = np.empty((*leading, cut + right.shape[-1]), np.float32)
    joined[..., :cut], joined[..., cut:] = left * factor, right * factor
    return joined
