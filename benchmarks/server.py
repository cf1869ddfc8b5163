"""A real Facespace process on loopback, and a client for one of its galleries."""

import json
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any, Self

import httpx

from benchmarks.datasets import Photo


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def eventually[Result](condition: Callable[[], Result]) -> Result:
    deadline = time.monotonic() + 120
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError("The condition did not come true.")
        time.sleep(0.02)
    return result


def wait_until_up(process: subprocess.Popen, client: httpx.Client, path: str, log: Path) -> None:
    deadline = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if client.get(path).is_success:
                return
        time.sleep(0.05)
    process.kill()
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


class Server:
    """Runs `facespace serve` in a folder of its own. Settings are given without their prefix.

    It has no weights and fetches none, unless `weights_dir` is given. With `workers` None it
    has as many as a default start. `under` is a command that runs it, such as `prlimit`.
    """

    def __init__(
        self, folder: Path, workers: int | None = 1, under: Sequence[str] = (), **settings: object
    ) -> None:
        self._under = under
        self.folder = folder
        self.data_dir = folder / "data"
        self.log = folder / "server.log"
        self._options = [f"--workers={workers}"] if workers else []
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("FACESPACE_")}
        defaults = {"data_dir": self.data_dir, "weights_dir": folder / "weights"}
        for name, value in {**defaults, **settings}.items():
            if value is not None:
                self.env[f"FACESPACE_{name.upper()}"] = str(value)
        # Pointing this at another environment's command tests that installation.
        installed = os.environ.get("FACESPACE_TEST_COMMAND")
        self._command = [installed] if installed else [sys.executable, "-m", "facespace"]

    def run(self, *arguments: object, **env: str) -> subprocess.CompletedProcess[str]:
        """Run a command of `facespace` beside the server."""
        return subprocess.run(
            [*self._command, *map(str, arguments)],
            env={**self.env, **env},
            stdin=subprocess.DEVNULL,
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=600,
        )

    def start(self) -> Self:
        port = free_port()
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                [*self._under, *self._command, "serve", f"--port={port}", *self._options],
                env=self.env,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self.url = self.env["FACESPACE_URL"] = f"http://127.0.0.1:{port}"
        self.client = httpx.Client(base_url=self.url, timeout=600, trust_env=False)
        wait_until_up(self.process, self.client, "/readyz", self.log)
        chosen = self.env.get("FACESPACE_API_KEY")
        self.key = chosen or (self.data_dir / "admin.key").read_text().strip()
        self.client.headers["Authorization"] = f"Bearer {self.key}"
        return self

    def stop(self, *, kill: bool = False) -> None:
        self.client.close()
        if kill:
            self.process.kill()
        else:
            self.process.terminate()
        self.process.wait(30)

    def twin(self) -> Self:
        """Another server with the same settings, not yet started."""
        other = copy(self)
        other.env = self.env.copy()
        return other

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()

    def peak_memory(self) -> int:
        return self.memory("VmHWM")

    def memory(self, kind: str = "VmRSS") -> int:
        """Of a server with one worker, in bytes. It needs Linux."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.search(rf"{kind}:\s+(\d+)", status)[1])

    def stored_bytes(self) -> bytes:
        """Those of the log, and of all files in the data folder."""
        files = (self.log, *(path for path in self.data_dir.rglob("*") if path.is_file()))
        return b"".join(path.read_bytes() for path in files)

    def logged(self) -> list[dict[str, Any]]:
        return [json.loads(line) for line in self.log.read_text().splitlines() if line[:1] == "{"]

    def faults(self) -> list[str]:
        """The lines of the log that show an exception."""
        return [line for line in self.log.read_text().splitlines() if "traceback" in line.lower()]

    def new_gallery(self) -> Gallery:
        gallery = Gallery(self, uuid.uuid4().hex)
        gallery.call("PUT").raise_for_status()
        return gallery


@contextmanager
def temporary_server(**settings: Any) -> Iterator[Server]:
    with tempfile.TemporaryDirectory() as folder, Server(Path(folder), **settings) as server:
        yield server


class Gallery:
    """`call` and `send` return the response. The others expect success and return its JSON."""

    def __init__(self, server: Server, name: str = "default") -> None:
        self.server = server
        self.name = name
        self.path = f"/v1/galleries/{name}"

    def call(self, method: str, path: str = "", **options: Any) -> httpx.Response:
        return self.server.client.request(method, self.path + path, **options)

    def send(self, path: str, photo: Photo, **fields: object) -> httpx.Response:
        form = {name: str(value) for name, value in {**photo.fields, **fields}.items()}
        return self.call("POST", path, files={"image": photo.data}, data=form)

    def get(self, path: str = "", **query: Any) -> Any:
        return _json(self.call("GET", path, params=query))

    def all(self, path: str) -> list[Any]:
        page = self.get(path, limit=1000)
        items = page["items"]
        while page["next"]:
            items += (page := _json(self.server.client.get(page["next"])))["items"]
        return items

    def enrol(self, label: str, photo: Photo, **fields: object) -> Any:
        return _json(self.send("/enroll", photo, label=label, **fields))

    def enrol_all(self, people: dict[str, list[Photo]]) -> None:
        for label, photos in people.items():
            for photo in photos:
                self.enrol(label, photo)

    def train(self, **options: object) -> Any:
        return _json(self.call("POST", "/train", json={"wait": 600, **options}))

    def evaluate(self, *specs: dict[str, object], **protocol: object) -> Any:
        body = {"specs": specs or None, "protocol": protocol, "wait": 600}
        return _json(self.call("POST", "/evaluate", json=body))

    def identify(self, photo: Photo, **fields: object) -> Any:
        return _json(self.send("/identify", photo, **fields))["faces"][0]


def _json(response: httpx.Response) -> Any:
    if not response.is_success:
        raise RuntimeError(f"{response.status_code}: {response.text}")
    return response.json()
