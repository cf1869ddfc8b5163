"""The networks' weight files: where they lie, whether they are intact, and their download."""

import hashlib
import logging
import os
import tempfile
import threading
import time
from dataclasses import dataclass
from pathlib import Path

from facespace.errors import UnavailableError
from facespace.settings import Settings

_log = logging.getLogger(__name__)

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5, 3600


@dataclass(frozen=True)
class WeightFile:
    """`repository` is its home on the Hugging Face hub."""

    repository: str
    name: str
    sha256: str

    def read(self, directory: Path) -> bytes:
        """Whoever loads these very bytes cannot load a damaged file."""
        try:
            data = (directory / self.name).read_bytes()
        except FileNotFoundError:
            raise _unavailable(f"{self.name} is missing.") from None
        except OSError as error:
            raise _unavailable(f"{self.name} cannot be read: {error.strerror}.") from None
        if hashlib.sha256(data).hexdigest() != self.sha256:
            raise _unavailable(f"{self.name} is damaged: its SHA-256 is not the published one.")
        return data


DETECTOR = WeightFile(
    "opencv/face_detection_yunet",
    "face_detection_yunet_2023mar.onnx",
    "8f2383e4dd3cfbb4553ea8718107fc0423210dc964f9f4280604804ed2552fa4",
)
EMBEDDER = WeightFile(
    "opencv/face_recognition_sface",
    "face_recognition_sface_2021dec_int8bq.onnx",
    "fb143eea07838aa532d1c95df5f69899974ea0140e1fba05e94204be13ed74ee",
)
FILES = (DETECTOR, EMBEDDER)


def folder(settings: Settings) -> Path:
    return settings.weights_dir or settings.data_dir / "weights"


def faults(settings: Settings) -> dict[WeightFile, str]:
    """What is wrong with each file that cannot be loaded."""
    found = {}
    for file in FILES:
        try:
            file.read(folder(settings))
        except UnavailableError as error:
            found[file] = error.detail
    return found


def provide(settings: Settings) -> None:
    """See that both files are intact. A folder that the user named is only checked."""
    wrong = faults(settings)
    if wrong and settings.weights_dir:
        wanted = " and ".join(f"{file.name} from {file.repository}" for file in wrong)
        raise _unavailable(
            f"{' '.join(wrong.values())} Put {wanted} on the Hugging Face hub into "
            f"{settings.weights_dir}, or unset FACESPACE_WEIGHTS_DIR to have that done."
        )
    for file in wrong:
        try:
            _download(file, settings)
        except Exception as error:  # the hub's client passes on those of its own HTTP library
            cause = str(error.__cause__ or error).strip().partition("\n")[0].rstrip(".")
            raise _unavailable(
                f"{file.name} could not be fetched from {file.repository} on the Hugging Face "
                f"hub ({cause}). Try later, or set FACESPACE_WEIGHTS_DIR to a folder with a copy."
            ) from error


def provide_in_background(settings: Settings) -> None:
    """Keep trying the hub, ever more rarely. Each worker notices the files by itself."""

    def keep_trying() -> None:
        pause = _FIRST_PAUSE_SECONDS
        while True:
            try:
                return provide(settings)
            except UnavailableError as error:
                _log.warning("No detection or embeddings yet. %s", error.detail)
            if settings.weights_dir:
                return None
            time.sleep(pause)
            pause = min(3 * pause, _LONGEST_PAUSE_SECONDS)

    threading.Thread(target=keep_trying, daemon=True).start()


def _download(file: WeightFile, settings: Settings) -> None:
    # The client reads these as it is imported. Xet would keep a cache in the home folder.
    for feature in ("TELEMETRY", "XET", "PROGRESS_BARS"):
        os.environ[f"HF_HUB_DISABLE_{feature}"] = "1"
    from huggingface_hub import hf_hub_download

    settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    target = folder(settings)
    target.mkdir(mode=0o700, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target) as scratch:
        hf_hub_download(
            file.repository, file.name, local_dir=scratch, token=False, force_download=True
        )
        file.read(Path(scratch))
        Path(scratch, file.name).chmod(0o600)
        Path(scratch, file.name).replace(target / file.name)


def _unavailable(detail: str) -> UnavailableError:
    return UnavailableError("weights_unavailable", detail)
