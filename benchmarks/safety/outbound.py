"""Trace the system calls by which the server could reach another address."""

import os
import re
import shutil
import signal
import socket
from pathlib import Path

from benchmarks import datasets
from benchmarks.datasets import MissingDataError
from benchmarks.safety.findings import Finding, none, own_face, settle, some
from benchmarks.server import Gallery, Server, eventually

_CALLS = "connect,sendto,sendmsg,sendmmsg"


class _Traced(Server):
    """Its hub is a port on loopback that nobody answers on."""

    def __init__(self, folder: Path, hub: socket.socket) -> None:
        folder.mkdir()
        self._trace = folder / "trace"
        strace = ["strace", "-f", "--seccomp-bpf", "-qq", "-e", _CALLS, "-o", str(self._trace)]
        super().__init__(folder, under=strace, weights_dir=None)
        self.env = {
            name: v for name, v in self.env.items() if not re.search("(?i)^HF_|proxy", name)
        }
        self.env["HF_ENDPOINT"] = f"http://127.0.0.1:{hub.getsockname()[1]}"

    def stop(self, *, kill: bool = False) -> None:
        """strace ends with the server, and passes on no signal."""
        pid = self.process.pid
        os.kill(int(Path(f"/proc/{pid}/task/{pid}/children").read_text()), signal.SIGTERM)
        super().stop()

    def calls_out(self) -> int:
        return self._trace.read_text().count("sa_family=AF_INET")


def _use_everything(server: Server) -> None:
    gallery, face = Gallery(server), own_face(0)
    gallery.enrol_all({str(n): [own_face(n), own_face(n, 1)] for n in range(3)})
    for path in ("/", "/docs", "/openapi.json", "/metrics", "/v1/methods"):
        server.client.get(path).raise_for_status()
    for path in ("/v1/detect", "/v1/preview", f"{gallery.path}/identify"):
        server.client.post(path, files={"image": face.data}).raise_for_status()
    compreface = {"files": {"file": face.data}, "headers": {"x-api-key": server.key}}
    server.client.post("/api/v1/recognition/recognize", **compreface).raise_for_status()
    gallery.train(time_budget=0.2)
    gallery.evaluate(splits=1)
    archive = gallery.call("GET", "/export").content
    gallery.call("POST", "/restore?replace=true", content=archive).raise_for_status()
    gallery.call("DELETE", f"/people/{gallery.all('/people')[0]['id']}").raise_for_status()
    settle(gallery)


def run(folder: Path) -> list[Finding]:
    """The weights lie where a download leaves them, and no setting forbids another one."""
    if not shutil.which("strace"):
        raise MissingDataError("strace is not installed")
    with socket.socket() as hub:
        hub.bind(("127.0.0.1", 0))
        server = _Traced(folder / "with", hub)
        shutil.copytree(datasets.weights(), server.data_dir / "weights")
        with server:
            _use_everything(server)
        with _Traced(folder / "without", hub) as lacking:
            eventually(lacking.calls_out)
    return [
        none("Calls to another address, with the weights", server.calls_out()),
        some("The same without them, to a stand-in for the hub", lacking.calls_out()),
    ]
