"""Each gallery's active model and index in memory, kept level with the revision log."""

import heapq
import math
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from facespace.services.features import compute_missing
from facespace.services.probes import Probe
from facespace.services.specs import Fit, Spec, Strictness
from facespace.storage import faces, galleries, models
from facespace.storage.database import Database, Transaction
from facespace.storage.galleries import Gallery
from facespace.vision import embed
from facespace_models import EmbeddingEncoder, Encoder, Index, Strangers
from facespace_models.arrays import Numbers
from facespace_models.strangers import SAMPLE_PEOPLE, VOTE, for_tight_crops

_MAX_CATCH_UP = 1000  # people; past this, reading the whole gallery is as quick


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
        self._read(tx, None)

    def search(self, features: Numbers) -> list[NamedCandidate]:
        return [
            NamedCandidate(c.person, self._labels[c.person], shown(c.distance), shown(c.weight))
            for c in self.index.search(self.encoder.probe(features))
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

    def catch_up(self, tx: Transaction, gallery: Gallery) -> bool:
        """Apply the log up to `gallery`'s revision. Return False if it takes a new view."""
        if gallery.id != self.gallery.id:
            return False
        if gallery.revision <= self.gallery.revision:
            return True
        changed = galleries.people_changed(tx, gallery, self.gallery.revision)
        if gallery.active_model_id != self.gallery.active_model_id or changed is None:
            return False
        if len(changed) > _MAX_CATCH_UP:
            return False
        for person_id in changed:
            self.index.discard(person_id)
            self._labels.pop(person_id, None)
            self._tightness.pop(person_id, None)
            self.waiting.discard(person_id)
            if len(self._sample) < SAMPLE_PEOPLE or person_id <= self._sample[-1]:
                self._strangers = None
        self._read(tx, changed)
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

    def _read(self, tx: Transaction, person_ids: set[str] | None) -> None:
        rows = faces.with_features(tx, self.gallery.id, self.spec.usable, person_ids)
        computed = compute_missing(tx, rows, self.spec)
        cached: list[bytes] = []
        owners: list[str] = []
        for row in rows:
            if data := row.data or computed.get(row.face_id):
                cached.append(data)
                owners.append(row.person_id)
                self._labels[row.person_id] = row.label
            else:
                self.waiting.add(row.person_id)
        for person_id, signatures in self.encoder.by_person(self.spec.from_bytes(cached), owners):
            self.index.put(person_id, signatures)
        if self.spec.pixels is None:
            cuts = embed.tightness_from_bytes(cached).tolist()
            for person_id, tightness in zip(owners, cuts, strict=True):
                if tightness > self._tightness.get(person_id, 0):
                    self._tightness[person_id] = tightness


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    view: View | None = None


class Views:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._slots: dict[str, _Slot] = {}

    @contextmanager
    def open(self, name: str, model_id: str | None = None) -> Iterator[tuple[Transaction, View]]:
        """Hold the gallery still, with every acknowledged write applied.

        The view of a model other than the active one is built for this use alone.
        """
        with self._database.read() as tx:
            gallery = galleries.get(tx, name)
            if model_id and models.ready(tx, gallery.id, model_id) != models.active(tx, gallery):
                yield tx, View(tx, replace(gallery, active_model_id=model_id))
                return
            slot = self._slots.setdefault(name, _Slot())
            with slot.lock:
                if slot.view is None or not slot.view.catch_up(tx, gallery):
                    slot.view = None  # free the old index before the new one is built
                    slot.view = View(tx, gallery)
                yield tx, slot.view

    def refresh(self, name: str) -> None:
        """Bring a loaded view level now, so that deleted faces leave memory."""
        if name in self._slots:
            with self.open(name):
                pass

    def forget(self, name: str) -> None:
        self._slots.pop(name, None)
