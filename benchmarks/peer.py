"""deepface's own REST service on loopback, with Facespace's weights and a worker a core."""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import httpx

from benchmarks import datasets
from benchmarks.datasets import MissingDataError, Photo
from benchmarks.server import free_port, wait_until_up
from benchmarks.timing import CORES
from facespace.services.weights import DETECTOR, EMBEDDER

_PROGRAMS = Path(sys.prefix, "deepface", "bin")
_NETWORKS = {"model_name": "SFace", "detector_backend": "yunet"}


class Deepface:
    """Each call returns whether a face was found. A photo with none gets an error reply."""

    def __init__(self, client: httpx.Client) -> None:
        self._client = client

    def enrol(self, label: str, photo: Photo) -> bool:
        return self._post("/register", {"img": photo}, img_name=label)

    def identify(self, photo: Photo) -> bool:
        return self._post("/search", {"img": photo})

    def verify(self, photo: Photo, other: Photo) -> bool:
        return self._post("/verify", {"img1": photo, "img2": other})

    def _post(self, path: str, photos: dict[str, Photo], **fields: str) -> bool:
        files = {name: ("photo.jpg", photo.data) for name, photo in photos.items()}
        reply = self._client.post(path, files=files, data={**_NETWORKS, **fields})
        if not reply.is_success and "could not be detected" not in reply.text:
            raise RuntimeError(f"deepface answered {reply.status_code}: {reply.text}")
        return reply.is_success


@contextmanager
def deepface() -> Iterator[Deepface]:
    if not _PROGRAMS.is_dir():
        raise MissingDataError("deepface is not installed. `make speed` installs it")
    with tempfile.TemporaryDirectory() as home, Path(home, "log").open("w") as log:
        env = {name: value for name, value in os.environ.items() if "THREADS" not in name} | {
            "DEEPFACE_HOME": home,
            "DEEPFACE_DATABASE_TYPE": "sqlite",
            "DEEPFACE_SQLITE_PATH": f"{home}/faces.db",
            "ORT_DISABLE_TELEMETRY": "1",
        }
        weights = Path(home, ".deepface", "weights")
        weights.mkdir(parents=True)
        shutil.copy(datasets.weights() / DETECTOR.name, weights)
        script = Path(__file__).with_name("peer_weights.py")
        files = datasets.weights() / EMBEDDER.name, weights / "face_recognition_sface_2021dec.onnx"
        subprocess.run([_PROGRAMS / "python", script, *files], env=env, check=True)

        address = f"127.0.0.1:{free_port()}"
        options = [f"--bind={address}", f"--workers={CORES}"]
        command = [_PROGRAMS / "gunicorn", *options, "deepface.api.src.app:create_app()"]
        with (
            subprocess.Popen(command, env=env, cwd=home, stdout=log, stderr=log) as process,
            httpx.Client(base_url=f"http://{address}", timeout=600, trust_env=False) as client,
        ):
            try:
                wait_until_up(process, client, "/", Path(log.name))
                yield Deepface(client)
            finally:
                process.terminate()
