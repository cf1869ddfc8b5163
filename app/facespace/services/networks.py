"""The process's neural networks, loaded as soon as their weights are there."""

import threading
from pathlib import Path

from facespace.errors import ConflictError, UnavailableError
from facespace.services.weights import DETECTOR, EMBEDDER, FILES, folder
from facespace.settings import Settings
from facespace.vision import cores
from facespace.vision.networks import Networks


class NetworkLoader:
    def __init__(self, settings: Settings) -> None:
        self._folder = folder(settings)
        self._threads = cores.budget(settings)
        self._lock = threading.Lock()
        self._networks: Networks | None = None
        self._tried: object = None
        self._fault = ""

    def get(self) -> Networks | None:
        with self._lock:
            if self._networks is None:
                self._load_if_changed()
            return self._networks

    def require(self, need: str, way_without: str) -> Networks:
        if (networks := self.get()) is None:
            raise ConflictError(
                "weights_unavailable",
                f"{need} needs neural network weights, and {self._fault} Unless they are still "
                "downloading, run `facespace weights` on the server, or set FACESPACE_WEIGHTS_DIR "
                f"to a folder that holds them. {way_without}",
            )
        return networks

    def _load_if_changed(self) -> None:
        stamps = [_stamp(self._folder / file.name) for file in FILES]
        if stamps == self._tried:
            return
        try:
            self._networks = Networks(
                DETECTOR.read(self._folder), EMBEDDER.read(self._folder), self._threads
            )
        except UnavailableError as error:
            self._tried, self._fault = stamps, error.detail


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_ctime_ns
