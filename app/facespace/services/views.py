"""This process's view of each gallery, kept level with the revision log."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from facespace import metrics
from facespace.services.view import View
from facespace.storage import galleries, models
from facespace.storage.database import Database
from facespace.storage.galleries import Gallery


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    view: View | None = None

    def differs_from(self, gallery: Gallery) -> bool:
        view = self.view
        return view is not None and view.gallery != gallery


class Views:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._slots: dict[str, _Slot] = {}

    def gallery(self, name: str) -> Gallery:
        """As the database has it now."""
        with self._database.glance() as tx:
            return galleries.get(tx, name)

    @contextmanager
    def open(self, name: str, model_id: str | None = None) -> Iterator[View]:
        """Hold the gallery still, with every acknowledged write applied.

        The view of a model other than the active one is built for this use alone.
        """
        if model_id and (passing := self._of_inactive(name, model_id)):
            yield passing
            return
        wanted = self.gallery(name)
        slot = self._slots.setdefault(name, _Slot())
        with slot.lock:
            yield slot.view if slot.view and slot.view.shows(wanted) else self._levelled(slot, name)

    def refresh(self, name: str) -> None:
        """Bring a loaded view level now, so that deleted faces leave memory."""
        if slot := self._slots.get(name):
            with slot.lock:
                self._levelled(slot, name)

    def refresh_all(self) -> None:
        """For what other processes wrote. An idle one would otherwise fall behind the log."""
        if not (slots := self._slots.copy()):
            return
        with self._database.glance() as tx:
            now = {gallery.name: gallery for gallery in galleries.every(tx)}
        for name, slot in slots.items():
            if name not in now:
                self.forget(name)
            elif slot.differs_from(now[name]):
                self.refresh(name)

    def forget(self, name: str) -> None:
        self._slots.pop(name, None)

    @metrics.stage("load")
    def _levelled(self, slot: _Slot, name: str) -> View:
        with self._database.read() as tx:
            gallery = galleries.get(tx, name)
            if slot.view is None or not slot.view.catch_up(tx, gallery):
                slot.view = None  # free the old index before the new one is built
                slot.view = View(tx, gallery)
        return slot.view

    def _of_inactive(self, name: str, model_id: str) -> View | None:
        with self._database.read() as tx:
            gallery = galleries.get(tx, name)
            if models.ready(tx, gallery.id, model_id) == models.active(tx, gallery):
                return None
            return View(tx, replace(gallery, active_model_id=model_id))
