"""Getting the weights, from a folder or from a stand-in for the hub on loopback."""

import hashlib
import shutil
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks import datasets
from benchmarks.server import Gallery, Server, eventually
from facespace.services.weights import EMBEDDER, FILES
from tests.helpers import assert_problem, clicked, noise

PATHS = {f"/{file.repository}/resolve/main/{file.name}": file.name for file in FILES}


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.path, dict(self.headers)))
        hub.answering.wait()
        if hub.mood == "refusing":
            return self.send_error(403)
        data = (datasets.weights() / PATHS[self.path]).read_bytes()
        if hub.mood == "damaging":
            data = data[:-1] + b"?"
        self.send_response(200)
        self.send_header("Content-Length", len(data))
        self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
        self.send_header("X-Repo-Commit", "0" * 40)
        self.end_headers()
        return self.command == "GET" and self.wfile.write(data)

    do_HEAD = do_GET  # noqa: N815

    def log_message(self, *_):
        pass


@pytest.fixture
def hub():
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as running:
        running.mood, running.requests, running.answering = "willing", [], threading.Event()
        running.answering.set()
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        yield running
        running.answering.set()
        running.shutdown()


def downloading(folder, hub, **settings):
    server = Server(folder, **{"weights_dir": "", **settings})
    server.env |= {
        "HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}",
        "HF_HOME": str(folder / "hub"),
        "HF_HUB_OFFLINE": "0",
        "HF_TOKEN": "hf_private",
        "NO_PROXY": "127.0.0.1",
    }
    return server


def status(gallery):
    return gallery.get("/models")["items"][0]["status"]


def test_the_command_fetches_checks_and_mends(tmp_path, hub):
    expected = {file.name: (datasets.weights() / file.name).read_bytes() for file in FILES}
    server = downloading(tmp_path, hub)
    cache = server.data_dir / "weights"
    for requests, then in (
        (4, lambda: None),
        (4, lambda: (cache / EMBEDDER.name).write_bytes(b"damaged")),
        (6, lambda: None),
    ):
        result = server.run("weights")
        assert (result.returncode, result.stdout.count(": OK"), result.stderr) == (0, 2, "")
        assert {path.name: path.read_bytes() for path in cache.iterdir()} == expected
        assert len(hub.requests) == requests
        then()
    assert {path for path, _ in hub.requests} == set(PATHS)
    assert "hf_private" not in str(hub.requests)
    assert {path.stat().st_mode & 0o077 for path in [server.data_dir, cache]} == {0}


@pytest.mark.parametrize(
    ("mood", "phrase"), [("refusing", "403"), ("damaging", "SHA-256"), ("absent", "refused")]
)
def test_the_command_says_why_it_failed_and_keeps_nothing(tmp_path, hub, mood, phrase):
    hub.mood = mood
    if mood == "damaging":
        datasets.weights()
    server = downloading(tmp_path, hub)
    if mood == "absent":
        hub.shutdown()
        hub.server_close()
    result = server.run("weights")
    [line] = result.stderr.splitlines()
    assert (result.returncode, phrase in line, "FACESPACE_WEIGHTS_DIR" in line) == (1, True, True)
    assert list((server.data_dir / "weights").iterdir()) == []


@pytest.mark.parametrize("workers", [1, 2])
def test_a_slow_hub_holds_up_nothing_and_earlier_faces_get_embeddings(tmp_path, hub, orl, workers):
    datasets.weights()
    hub.answering.clear()
    with downloading(tmp_path, hub, workers=workers) as server:
        gallery = Gallery(server)
        gallery.enrol_all({"a": orl["s5"][:2], "b": [clicked(orl["s6"][0])], "c": [noise(0)]})
        probe = replace(orl["s6"][3], detect=True)
        assert status(gallery) == "unavailable"
        assert_problem(gallery.send("/identify", probe), 409, "weights_unavailable", "downloading")
        hub.answering.set()
        eventually(lambda: gallery.get("/faces", label="c")["items"][0]["low_quality"])
        assert [gallery.identify(each)["label"] for each in (orl["s5"][3], probe)] == ["a", "b"]
    assert len(hub.requests) == 4
    with server:
        assert status(gallery) == "ready"
    assert len(hub.requests) == 4


def test_a_refusing_hub_is_asked_again(tmp_path, hub):
    datasets.weights()
    hub.mood = "refusing"
    with downloading(tmp_path, hub) as server:
        eventually(lambda: "403" in server.log.read_text())
        assert status(Gallery(server)) == "unavailable"
        hub.mood = "willing"
        eventually(lambda: status(Gallery(server)) == "ready")


def test_a_silent_hub_does_not_hold_up_the_stop(tmp_path, hub):
    hub.answering.clear()
    with downloading(tmp_path, hub) as server:
        eventually(lambda: hub.requests)
    assert "Finished server process" in server.log.read_text()


def test_a_named_folder_is_only_read_and_a_damaged_file_is_never_loaded(tmp_path, hub, orl):
    folder = tmp_path / "mine"
    folder.mkdir()
    for file in FILES:
        shutil.copyfile(datasets.weights() / file.name, folder / file.name)
    intact = (folder / EMBEDDER.name).read_bytes()
    damaged = intact[:5_000_000] + b"\1" + intact[5_000_001:]  # it would still run
    (folder / EMBEDDER.name).write_bytes(damaged)

    with downloading(tmp_path, hub, weights_dir=folder) as server:
        gallery = Gallery(server)
        gallery.enrol_all({label: photos[:5] for label, photos in orl.items()})
        refusal = gallery.send("/identify", orl["s5"][7])
        assert_problem(refusal, 409, "weights_unavailable", f"{EMBEDDER.name} is damaged")
        result = server.run("weights")
        assert (result.returncode, "is damaged" in result.stderr) == (1, True)
        assert (folder / EMBEDDER.name).read_bytes() == damaged

        (folder / EMBEDDER.name).write_bytes(intact)
        # The first answer already takes in every face that was waiting.
        assert [gallery.identify(photos[7])["label"] for photos in orl.values()] == list(orl)
        assert server.run("weights").returncode == 0
    assert hub.requests == []


def test_a_model_of_embeddings_is_unavailable_once_the_weights_are_gone(tmp_path, orl):
    with Server(tmp_path, weights_dir=datasets.weights()) as server:
        Gallery(server).enrol_all({label: orl[label][:3] for label in ("s5", "s6")})
        path = "/models/" + Gallery(server).train(features="embedding")["id"]
    with Server(tmp_path) as server:
        gallery = Gallery(server)
        assert gallery.get(path)["status"] == "unavailable"
        assert_problem(gallery.send("/identify", orl["s5"][0]), 409, "weights_unavailable")
        gallery.enrol("s10", orl["s10"][0])
        gallery.train()
        assert gallery.identify(orl["s10"][0])["label"] == "s10"
