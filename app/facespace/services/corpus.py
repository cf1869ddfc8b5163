"""Read a gallery's faces for a job. No transaction stays open for long."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from facespace.services import backfill
from facespace.services.context import Context
from facespace.services.features import compute_missing
from facespace.services.specs import Spec
from facespace.storage import faces, feature_cache
from facespace.storage.faces import Usable
from facespace.storage.feature_cache import FeatureRow
from facespace.storage.galleries import Gallery
from facespace.vision import embed
from facespace.vision.locate import Crop
from facespace_models import Samples
from facespace_models.arrays import Integers
from facespace_models.trials import Experiment

Progress = Callable[[float], None]
Check = Callable[[], None]
"""Raises once the job is cancelled."""

_CROPS_A_READ = 200  # a long read would hold up the scrub that follows a deletion


def stage(progress: Progress, start: float, end: float) -> Progress:
    """For a part of a job, which reports its own progress from 0 to 1."""
    return lambda share: progress(start + (end - start) * share)


def read(
    context: Context, gallery: Gallery, usable: Usable, check: Check, most: int | None = None
) -> list[FeatureRow]:
    """The oldest `most`, with their cached features. Missing embeddings are made first."""
    if usable.key == embed.KEY and (networks := context.networks.get()):
        for _ in backfill.steps(context, networks, gallery.id):
            check()
    with context.database.read() as tx:
        return feature_cache.with_features(tx, gallery.id, usable, None, most)


def in_reads(rows: Sequence[FeatureRow], check: Check) -> Iterator[Sequence[FeatureRow]]:
    for start in range(0, len(rows), _CROPS_A_READ):
        yield rows[start : start + _CROPS_A_READ]
        check()


def crops(context: Context, rows: Sequence[FeatureRow]) -> Iterator[tuple[FeatureRow, Crop]]:
    """The rows that were not deleted meanwhile, each with its crop."""
    for some in in_reads(rows, lambda: None):
        with context.database.read() as tx:
            found = [(row, stored) for row in some if (stored := faces.crop(tx, row.face_id))]
        yield from ((row, Crop.decode(stored.image, stored.landmarks)) for row, stored in found)


def completed(
    context: Context, rows: Sequence[FeatureRow], spec: Spec, check: Check
) -> tuple[list[FeatureRow], dict[str, bytes]]:
    """The rows that were not deleted meanwhile, all with features, and those that were new."""
    computed: dict[str, bytes] = {}
    for some in in_reads(rows, check):
        with context.database.read() as tx:
            computed |= compute_missing(tx, (row.face_id for row in some if not row.data), spec)
    filled = (row._replace(data=row.data or computed.get(row.face_id)) for row in rows)
    return [row for row in filled if row.data], computed


def numbered(rows: Sequence[FeatureRow]) -> Integers:
    """Numbering people by their first face makes the folds independent of their random ids."""
    numbers: dict[str, int] = {}
    return np.array([numbers.setdefault(row.person_id, len(numbers)) for row in rows], int)


def experiment(spec: Spec, rows: Sequence[FeatureRow], after_fit: Check) -> Experiment:
    """On the rows' features. One that has none, or fails the quality check, is refused."""
    blank = bytes(max(len(row.data or b"") for row in rows))
    cached = [row.data or blank for row in rows]
    return Experiment(
        spec.recipe(len(rows)),
        Samples(spec.from_bytes(cached)),
        numbered(rows),
        refused=np.array([not row.data or bool(row.flaw and not spec.pixels) for row in rows]),
        tightness=None if spec.pixels else embed.tightness_from_bytes(cached),
        after_fit=after_fit,
    )
