"""Each gallery's active model and index in memory, kept level with the revision log."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from facespace.services.features import compute_missing
from facespace.services.specs import Fit, Spec, Strictness, threshold_for
from facespace.storage import faces, galleries, models
from facespace.storage.database import Database, Transaction
from facespace.storage.galleries import Gallery
from facespace_models import Encoder, Index, Projection

_MAX_CATCH_UP = 1000  # people; past this, reading the whole gallery is as quick


class View:
    """One revision of a gallery, as its active model sees it."""

    def __init__(self, tx: Transaction, gallery: Gallery, model_id: str) -> None:
        model = models.get(tx, gallery.id, model_id)
        self.gallery = gallery
        self.model_id = model_id
        self.spec = Spec.from_json(model.spec)
        self.fit = Fit.from_json(model.fit)
        self.encoder = Encoder(Projection.from_arrays(models.arrays(tx, model_id)))
        self.index = Index[str](self.spec.k)
        self.labels: dict[str, str] = {}
        self._read(tx, None)

    def threshold(self, asked: Strictness) -> float:
        size = len(self.index), self.index.faces
        return threshold_for(asked, self.spec, self.fit, self.gallery, *size)

    def catch_up(self, tx: Transaction, gallery: Gallery) -> bool:
        """Apply the log up to `gallery`'s revision. Return False if it takes a new view."""
        if gallery.id != self.gallery.id:
            return False
        if gallery.revision <= self.gallery.revision:
            return True
        changed = galleries.people_changed(tx, gallery, self.gallery.revision)
        if gallery.active_model_id != self.model_id or changed is None:
            return False
        if len(changed) > _MAX_CATCH_UP:
            return False
        for person_id in changed:
            self.index.discard(person_id)
            self.labels.pop(person_id, None)
        self._read(tx, changed)
        self.gallery = gallery
        return True

    def _read(self, tx: Transaction, person_ids: set[str] | None) -> None:
        extractor = self.spec.extractor
        rows = faces.with_features(
            tx, self.gallery.id, str(self.spec.framing), extractor.key, person_ids
        )
        if not rows:
            return
        computed = compute_missing(tx, rows, extractor)
        crops = extractor.from_bytes(row.data or computed[row.face_id] for row in rows)
        signatures = self.encoder.enrolled(crops)
        positions = defaultdict(list)
        for position, row in enumerate(rows):
            positions[row.person_id].append(position)
            self.labels[row.person_id] = row.label
        for person_id, own in positions.items():
            self.index.put(person_id, signatures[own])


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    view: View | None = None


class Views:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._slots: dict[str, _Slot] = {}

    @contextmanager
    def open(self, name: str) -> Iterator[tuple[Transaction, View | None]]:
        """Hold the gallery still, with every acknowledged write applied.

        The view is None while the built-in model is active.
        """
        with self._database.read() as tx:
            gallery = galleries.get(tx, name)
            slot = self._slots.setdefault(name, _Slot())
            with slot.lock:
                if slot.view is None or not slot.view.catch_up(tx, gallery):
                    slot.view = None  # free the old index before the new one is built
                    if gallery.active_model_id is not None:
                        slot.view = View(tx, gallery, gallery.active_model_id)
                yield tx, slot.view

    def refresh(self, name: str) -> None:
        """Bring a loaded view level now, so that deleted faces leave memory."""
        if name in self._slots:
            with self.open(name):
                pass

    def forget(self, name: str) -> None:
        self._slots.pop(name, None)
