"""Fit a spec on a gallery's faces and store the result. Training and cleaning share this."""

from bisect import bisect
from dataclasses import asdict, dataclass
from typing import Any

from facespace.services import corpus
from facespace.services.context import Context
from facespace.services.corpus import Progress
from facespace.services.specs import Fit, Spec
from facespace.storage import feature_cache, models
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.vision import embed
from facespace_models import Trained, train
from facespace_models.search import Optimism

_MOST_FACES = 10**9


@dataclass(frozen=True)
class Fitted:
    """`computed` holds the features that the cache lacked."""

    spec: Spec
    trained: Trained
    rows: list[feature_cache.FeatureRow]
    computed: dict[str, bytes]

    def store(self, tx: Transaction, model_id: str, search: dict[str, Any] | None) -> None:
        """`search` is the record of the search that chose the spec, if one did."""
        projection, evaluation = self.trained.projection, self.trained.evaluation
        if search:
            evaluation = Optimism(**search["optimism"]).deducted_from(evaluation)
        calibration, last_seq = self.trained.calibration, self.rows[-1].seq
        fit = asdict(Fit(projection.components, last_seq, calibration, evaluation, search))
        # Untrained embeddings keep nothing of any face, so no deletion calls for their refit.
        face_ids, arrays = [], projection.to_arrays()
        if not self.spec.untrained:
            face_ids = [row.face_id for row in self.rows]
            arrays |= self.trained.distances.to_arrays()
        models.complete(tx, model_id, self.spec.to_json(), fit, arrays, face_ids)
        feature_cache.cache_features(tx, self.spec.usable.key, self.computed)


def fit_gallery(
    context: Context, gallery: Gallery, spec: Spec, progress: Progress, *, at_most: bool
) -> Fitted:
    """Fit on the faces that the spec can use."""
    # The gallery may have outgrown the budget since the model was asked for. The faces that
    # are left out of the fit still match, like faces enrolled later.
    budget = context.settings.max_training_bytes
    most = bisect(range(1, _MOST_FACES), budget, key=lambda count: spec.memory_needed(count, 1))
    rows = corpus.read(context, gallery, spec.usable, lambda: progress(0), most)
    people = corpus.numbered(rows)
    while rows and spec.memory_needed(len(rows), int(people[: len(rows)].max()) + 1) > budget:
        del rows[len(rows) * 99 // 100 :]
    rows, computed = corpus.completed(context, rows, spec, lambda: progress(0))
    cached = [row.data or b"" for row in rows]
    trained = train(
        spec.recipe(len(rows)),
        spec.from_bytes(cached),
        corpus.numbered(rows),
        false_accept_rate=spec.rate(gallery),
        threshold=spec.strictness.threshold,
        tightness=None if spec.pixels else embed.tightness_from_bytes(cached),
        at_most=at_most,
        progress=progress,
    )
    return Fitted(spec, trained, rows, computed)
