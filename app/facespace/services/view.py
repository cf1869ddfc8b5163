"""A gallery's active model and index in memory."""

import heapq
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from facespace import metrics
from facespace.services.features import compute_missing
from facespace.services.probes import Probe
from facespace.services.specs import Fit, Spec, Strictness
from facespace.storage import feature_cache, galleries, models
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.vision import embed
from facespace_models import EmbeddingEncoder, Encoder, Index, Strangers
from facespace_models.arrays import Numbers
from facespace_models.strangers import SAMPLE_PEOPLE, VOTE, for_tight_crops


@dataclass(frozen=True)
class NamedCandidate:
    person_id: str
    label: str
    distance: float
    weight: float


def shown(value: float) -> float:
    """Decide on the number that the caller sees, so that the two never disagree."""
    return round(float(value), 4)


class View:
    """One revision of a gallery, as its active model sees it.

    `waiting` holds the people with a face whose embedding is still to come.
    """

    def __init__(self, tx: Transaction, gallery: Gallery) -> None:
        model = models.active(tx, gallery)
        self.gallery = gallery
        self.model_id = model.id
        self.spec = Spec.of(model)
        self.encoder: Encoder = EmbeddingEncoder(None)
        self.index = Index[str](VOTE)
        self.waiting: set[str] = set()
        self._labels: dict[str, str] = {}
        self._tightness: dict[str, float] = {}  # of each person's tightest crop, unless it is 0
        self._fit = Fit.from_json(model.fit) if model.fit and not self.spec.untrained else None
        if self._fit:
            recipe = self.spec.recipe(self._fit.calibration.faces)
            self.encoder, self.index = recipe.matcher(recipe.load(models.arrays(tx, model.id)))
        self._sample: list[str] = []
        self._strangers: Strangers | None = None
        for rows in feature_cache.by_person(tx, gallery.id, self.spec.usable, None):
            self._add(tx, rows)

    @metrics.stage("match")
    def search(self, features: Numbers, most: int = 1) -> list[NamedCandidate]:
        return [
            NamedCandidate(c.person, self._labels[c.person], shown(c.distance), shown(c.weight))
            for c in self.index.search(self.encoder.probe(features), most)
        ]

    def tightness(self, probe: Probe, person_id: str) -> float:
        """Of the probe or the person, whichever is cut more loosely. It is 0 to a pixel model."""
        return min(probe.tightness, self._tightness.get(person_id, 0))

    def threshold(self, asked: Strictness, tightness: float = 0) -> float:
        evidence = self._fit.calibration if self._fit else self._look_alikes()
        size = len(self.index), self.index.faces
        return self._decide(asked, tightness, lambda rate: evidence.threshold(rate, *size))

    def one_to_one_threshold(self, asked: Strictness, tightness: float, photos: int) -> float:
        """For a claim to be one person, who has this many photos."""
        if self.spec.pixels:
            return self.threshold(asked)
        if self._fit:
            return self._decide(asked, tightness, self._fit.calibration.one_to_one)
        strangers = self._look_alikes()
        return self._decide(asked, tightness, lambda rate: strangers.threshold(rate, 1, photos))

    def accepts(self, distance: float, tightness: float) -> bool:
        """Whether identify would give a name. A clear stranger needs no look at look-alikes."""
        if self._fit is None:
            size = len(self.index), self.index.faces
            if distance > Strangers.of_a_crowd().threshold(self.spec.rate(self.gallery), *size):
                return False
        return distance <= self.threshold(Strictness(), tightness)

    def shows(self, gallery: Gallery) -> bool:
        """Whether it is of this revision or a later one."""
        return self.gallery.id == gallery.id and self.gallery.revision >= gallery.revision

    def catch_up(self, tx: Transaction, gallery: Gallery) -> bool:
        """Apply the log up to `gallery`'s revision. Return False if it takes a new view."""
        # A revision goes back when the database is restored from a backup.
        if gallery.id != self.gallery.id or gallery.revision < self.gallery.revision:
            return False
        changed = galleries.people_changed(tx, gallery, self.gallery.revision)
        if gallery.active_model_id != self.gallery.active_model_id or changed is None:
            return False
        found = list(feature_cache.by_person(tx, gallery.id, self.spec.usable, changed))
        for person_id in changed:
            self.index.discard(person_id)
            self._labels.pop(person_id, None)
            self._tightness.pop(person_id, None)
            self.waiting.discard(person_id)
            if len(self._sample) < SAMPLE_PEOPLE or person_id <= self._sample[-1]:
                self._strangers = None
        for rows in found:
            self._add(tx, rows)
        self.gallery = gallery
        return True

    def _decide(
        self, asked: Strictness, tightness: float, at_rate: Callable[[float], float]
    ) -> float:
        if not tightness:
            return self.spec.threshold(asked, self.gallery, at_rate)
        size = math.fsum(self._tightness.values()), len(self.index)
        return self.spec.threshold(
            asked, self.gallery, lambda rate: for_tight_crops(at_rate(rate), tightness, *size)
        )

    def _look_alikes(self) -> Strangers:
        """Ids are random, so the smallest are a fair sample, and the same in every process."""
        if self._strangers is None:
            self._sample = heapq.nsmallest(SAMPLE_PEOPLE, self.index)
            self._strangers = Strangers.like([self.index[person] for person in self._sample])
        return self._strangers

    def _add(self, tx: Transaction, rows: Sequence[feature_cache.PersonRow]) -> None:
        if missing := [face_id for _, _, face_id, data in rows if not data]:
            computed = compute_missing(tx, missing, self.spec)
            filled = [(who, label, f, data or computed.get(f)) for who, label, f, data in rows]
            self.waiting.update(who for who, _, _, data in filled if not data)
            rows = [row for row in filled if row[3]]
        if not rows:
            return
        owners, labels, _, parts = zip(*rows, strict=True)
        cached = [b"".join(parts)]
        self._labels.update(zip(owners, labels, strict=True))
        for some in self.encoder.by_person(self.spec.from_bytes(cached), owners):
            self.index.update(some)
        if self.spec.pixels is None:
            cuts = embed.tightness_from_bytes(cached)
            for row in cuts.nonzero()[0]:
                known = self._tightness.get(owners[row], 0)
                self._tightness[owners[row]] = max(known, float(cuts[row]))
