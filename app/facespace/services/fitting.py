"""Fit a spec on a gallery's faces and store the result. Training and cleaning share this."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np

from facespace.services import backfill
from facespace.services.context import Context
from facespace.services.features import compute_missing
from facespace.services.specs import Fit, Spec
from facespace.storage import faces, models
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.vision.embed import LENGTH
from facespace_models import Trained, train
from facespace_models.arrays import Integers, Numbers

Progress = Callable[[float], None]

_CROPS_A_READ = 200  # a long read would hold up the scrub that follows a deletion


@dataclass(frozen=True)
class Fitted:
    """`computed` holds the features that the cache lacked."""

    spec: Spec
    trained: Trained
    rows: list[faces.FeatureRow]
    computed: dict[str, bytes]

    def store(self, tx: Transaction, model_id: str) -> None:
        projection = self.trained.projection
        fit = Fit(
            projection.components,
            self.rows[-1].seq,
            self.trained.calibration,
            self.trained.evaluation,
        )
        face_ids = [row.face_id for row in self.rows]
        models.complete(tx, model_id, asdict(fit), projection.to_arrays(), face_ids)
        faces.cache_features(tx, self.spec.usable.key, self.computed)


def memory_needed(spec: Spec, face_count: int) -> int:
    length = spec.pixels.extractor.width * spec.pixels.extractor.height if spec.pixels else LENGTH
    return spec.recipe(face_count).memory_needed(face_count, length)


def as_arrays(
    spec: Spec, rows: list[faces.FeatureRow], computed: dict[str, bytes]
) -> tuple[Numbers, Integers]:
    """Numbering people by their first face makes the folds independent of their random ids."""
    numbers: dict[str, int] = {}
    people = np.array([numbers.setdefault(row.person_id, len(numbers)) for row in rows], int)
    return spec.from_bytes(row.data or computed[row.face_id] for row in rows), people


def fit_gallery(
    context: Context, gallery: Gallery, spec: Spec, progress: Progress, *, at_most: bool
) -> Fitted:
    """Fit on the faces that the spec can use. No transaction stays open meanwhile."""
    if spec.pixels is None and (networks := context.networks.get()):
        for _ in backfill.steps(context, networks, gallery.id):
            progress(0)
    with context.database.read() as tx:
        rows = faces.with_features(tx, gallery.id, spec.usable, None)
    # The gallery may have outgrown the budget since the model was asked for. The faces that
    # are left out of the fit still match, like faces enrolled later.
    while rows and memory_needed(spec, len(rows)) > context.settings.max_training_bytes:
        del rows[len(rows) * 99 // 100 :]

    computed: dict[str, bytes] = {}
    for start in range(0, len(rows), _CROPS_A_READ):
        with context.database.read() as tx:
            computed |= compute_missing(tx, rows[start : start + _CROPS_A_READ], spec)
        progress(0)
    rows = [row for row in rows if row.data or row.face_id in computed]

    trained = train(
        spec.recipe(len(rows)),
        *as_arrays(spec, rows, computed),
        false_accept_rate=spec.rate(gallery),
        threshold=spec.strictness.threshold,
        at_most=at_most,
        progress=progress,
    )
    return Fitted(spec, trained, rows, computed)
