"""A model with as many of its gallery's faces as a picture has room for."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from facespace.errors import ConflictError
from facespace.services import corpus
from facespace.services.context import Context
from facespace.services.specs import Spec
from facespace.storage import faces, feature_cache, galleries, models
from facespace.storage.feature_cache import FeatureRow
from facespace_models import Projection
from facespace_models.arrays import Floats, Numbers
from facespace_models.signatures import in_batches

MOST_PEOPLE, MOST_FACES = 200, 1000


@dataclass(frozen=True)
class Exhibit:
    """`projection` is None for embeddings as they are."""

    context: Context
    gallery_id: str
    spec: Spec
    projection: Projection | None

    @classmethod
    def of(cls, context: Context, name: str, model_id: str) -> Exhibit:
        with context.database.read() as tx:
            gallery = galleries.get(tx, name)
            spec = Spec.of(models.ready(tx, gallery.id, model_id))
            arrays = models.arrays(tx, model_id)
        if spec.pixels is None:
            context.networks.require("This model", "Without them, look at a model of pixels.")
        projection = None if spec.untrained else spec.recipe(0).load(arrays)
        return cls(context, gallery.id, spec, projection)

    def sample(self) -> list[FeatureRow]:
        """The same faces each time, while the gallery stays as it is."""
        with self.context.database.read() as tx:
            people = faces.some_people(tx, self.gallery_id, self.spec.usable, MOST_PEOPLE)
        if not (rows := self.faces_of(people)):
            raise ConflictError(
                "no_usable_faces", "The gallery has no face that this model can use. Enrol some."
            )
        return rows

    def faces_of(self, people: Collection[str]) -> list[FeatureRow]:
        """With their features. If there are too many, each person keeps their oldest."""
        with self.context.database.read() as tx:
            rows = feature_cache.with_features(tx, self.gallery_id, self.spec.usable, people)
        seen, places = Counter[str](), []
        for row in rows:
            seen[row.person_id] += 1
            places.append(seen[row.person_id])
        kept = [rows[i] for i in np.sort(np.argsort(places, kind="stable")[:MOST_FACES])]
        return corpus.completed(self.context, kept, self.spec, lambda: None)[0]

    def features(self, rows: Sequence[FeatureRow]) -> Numbers:
        return self.spec.from_bytes(row.data or b"" for row in rows)

    def projected(self, features: Numbers) -> Floats:
        if self.projection is None:
            return np.asarray(features, float)
        return in_batches(self.projection.transform, features)
