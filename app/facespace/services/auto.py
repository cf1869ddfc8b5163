"""Search for the spec that does best on a gallery's own faces."""

import time
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import count
from typing import Any

import numpy as np

from facespace.services import candidates, corpus
from facespace.services.context import Context
from facespace.services.corpus import Check, Progress
from facespace.services.specs import BUILT_IN, Auto, Spec
from facespace.storage.feature_cache import FeatureRow
from facespace.storage.galleries import Gallery
from facespace.vision import embed
from facespace_models import FitError, Samples
from facespace_models.search import Optimism, Outcome, Search
from facespace_models.splits import sample
from facespace_models.trials import Experiment

_MOST_FACES = 400  # a larger gallery is searched on a sample
_MIN_PEOPLE = 3  # two to enrol and a stranger
_USUAL_CANDIDATES = 30
_HOPELESS = 0.5  # of the names that embeddings give


@dataclass(frozen=True)
class Choice:
    """`record` is the search as it is stored and shown."""

    spec: Spec
    record: dict[str, Any]


def choose(
    context: Context,
    gallery: Gallery,
    auto: Auto,
    progress: Progress,
    among: Collection[str] | None = None,
) -> Choice:
    """`among` limits the search to the faces with these ids."""
    with context.database.read() as tx:
        starts = candidates.starts(context, tx, gallery, auto)
    usable = (starts.pixels or BUILT_IN).usable._replace(
        key=embed.KEY if starts.embedding else "", flawed_too=True
    )
    rows = corpus.read(context, gallery, usable, lambda: progress(0))
    rows = [row for row in rows if among is None or row.face_id in among]
    sizes = np.bincount(corpus.numbered(rows)).tolist()
    pixels = starts.pixels and candidates.pixel_start(context, auto, starts.pixels, sizes)
    began, tried = time.monotonic(), count()
    chosen = [rows[face] for face in sample(corpus.numbered(rows), _MOST_FACES)]
    bench = _Bench(context, chosen, with_crops=pixels is not None)

    def prepare(spec: Spec) -> tuple[Experiment, float]:
        spent = (time.monotonic() - began) / auto.time_budget
        done = min(max(spent, next(tried) / _USUAL_CANDIDATES), 1)
        return bench.experiment(spec, lambda: progress(done)), spec.rate(gallery)

    search = Search(bench.people, prepare, began + auto.time_budget)
    moves = candidates.Moves(context, auto, sizes)
    first = starts.embedding or pixels
    assert first is not None
    holder = search.outcome(first)
    # A fixed threshold suits one model's distances, and a search would seek the loosest.
    if holder is None or "threshold" in auto.fixed or not bench.supports_a_search:
        winner = first
    elif first.pixels:
        winner = search.refine(search.pick(first, moves.openings), moves.refinements())
    else:
        winner = _challenge(search, first, holder, pixels, moves)

    rivals = [spec for spec in search.tried if spec.features == winner.features]
    held = winner == starts.embedding  # for want of a challenger, not for its luck
    optimism = Optimism() if held else search.optimism(winner, rivals)
    record = {
        "tried": [_row(spec, found, winner) for spec, found in search.tried.items()],
        "faces": len(bench.people),
        "seconds": round(time.monotonic() - began, 2),
        "complete": not search.cut_short,
        "optimism": asdict(optimism),
    }
    return Choice(winner, record)


def _challenge(
    search: Search[Spec], first: Spec, holder: Outcome, pixels: Spec | None, moves: candidates.Moves
) -> Spec:
    """Embeddings as they are stay, unless another candidate is better beyond chance."""
    challengers = [search.pick(first, moves.methods)]
    if pixels:
        pixels = search.pick(pixels, moves.openings)
        so_far = search.outcome(pixels)
        if so_far and so_far.names >= _HOPELESS * holder.names and search.can_be_beaten(holder):
            challengers.append(search.refine(pixels, moves.refinements()))
    return search.successor(holder, challengers) or first


def _row(spec: Spec, found: Outcome | FitError, winner: Spec) -> dict[str, Any]:
    row: dict[str, Any] = {"spec": spec.to_json(), "chosen": spec == winner}
    if isinstance(found, FitError):
        return {**row, "error": {"code": found.code, "detail": str(found)}}
    return {**row, **found.rates()._asdict()}


class _Bench:
    """The faces of a search, held in memory so that any crop of them is quick."""

    def __init__(self, context: Context, rows: Sequence[FeatureRow], *, with_crops: bool) -> None:
        crops = {
            row.face_id: crop for row, crop in corpus.crops(context, rows if with_crops else [])
        }
        self._rows = [row for row in rows if not with_crops or row.face_id in crops]
        if not self._rows:
            raise FitError("no_faces", "The gallery's faces were deleted. Enrol some, then train.")
        self.people = corpus.numbered(self._rows)
        # Candidates with the same crop share its samples, and so their products.
        self._pixels = lru_cache(2)(lambda way: Samples([*map(way.extract, crops.values())]))

    @property
    def supports_a_search(self) -> bool:
        sizes = np.bincount(self.people)
        return len(sizes) >= _MIN_PEOPLE and bool(sizes.max() > 1)

    def experiment(self, spec: Spec, after_fit: Check) -> Experiment:
        if spec.pixels is None:
            return corpus.experiment(spec, self._rows, after_fit)
        recipe, samples = spec.recipe(len(self.people)), self._pixels(spec.pixels.extractor)
        return Experiment(recipe, samples, self.people, after_fit=after_fit)
