import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from facespace.client import ApiError, Client, UnreachableError
from tests.helpers import ORL_EYES, noise


@pytest.fixture
def client(server):
    with Client(server.url, server.key) as connected:
        yield connected


def test_a_program_enrols_trains_and_identifies(tmp_path, client, gallery, orl):
    own, eyes = client.gallery(gallery.name), (ORL_EYES[:2], ORL_EYES[2:])
    assert own.create(false_accept_rate=0.02).false_accept_rate == 0.02
    for label in ("s5", "s6", "s10"):
        faces = [own.enrol(photo.data, label, {"n": 1}, eyes=eyes) for photo in orl[label][:4]]
    assert [(face.created, face.person_created) for face in faces[:2]] == [
        (True, True),
        (True, False),
    ]
    assert own.train(method="rlda").active
    (tmp_path / "probe").write_bytes(orl["s6"][1].data)
    assert own.identify(tmp_path / "probe", eyes=eyes).faces[0].label == "s6"
    assert not own.verify(str(tmp_path / "probe"), "s5", eyes=eyes).match
    own.delete_face(faces[0].id)
    assert [face.id for face in own.faces(faces[0].person_id)] == [face.id for face in faces[1:]]
    assert own.person("S10").metadata == {"n": 1}
    assert gallery.name in [each.name for each in client.galleries()]
    own.delete()
    with pytest.raises(ApiError) as refusal:
        own.info()
    assert (refusal.value.status, refusal.value.code) == (404, "gallery_not_found")


def test_a_training_that_fails_raises_its_cause(client, gallery):
    gallery.enrol_all({"Ada": [noise(0)], "Bo": [noise(0)]})
    with pytest.raises(ApiError, match="identical"):
        client.gallery(gallery.name).train(method="pca")


@pytest.mark.parametrize("odd", ["", "..", "../..", "?x"])
def test_an_odd_id_cannot_turn_into_another_call(client, enrolled, odd):
    with pytest.raises(ApiError):
        client.gallery(enrolled.name).delete_person(odd)
    assert enrolled.get()["people"] == 4


@pytest.mark.sqlite
def test_the_local_admin_key_is_for_this_machine_alone(monkeypatch, server):
    monkeypatch.setenv("FACESPACE_DATA_DIR", str(server.data_dir))
    monkeypatch.delenv("FACESPACE_API_KEY", raising=False)
    with Client(server.url) as client:
        assert client.gallery().info().name == "default"
    with pytest.raises(UnreachableError, match="FACESPACE_API_KEY"):
        Client("https://faces.invalid")


def test_it_waits_for_a_busy_server_follows_pages_and_names_a_stranger_on_the_port():
    problem = {"Content-Type": "application/problem+json", "Retry-After": "0"}
    replies = [
        (503, problem, b'{"code": "storage_unavailable", "detail": ""}'),
        (200, {"Content-Type": "application/json"}, b'{"items": [], "next": "/v1/keys?cursor=7"}'),
        (200, {"Content-Type": "text/html"}, b"<p>Welcome"),
    ]
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            status, headers, body = replies.pop(0)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as stand_in:
        threading.Thread(target=stand_in.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{stand_in.server_port}/faces/"
        with Client(url, "key") as client, pytest.raises(UnreachableError, match="not JSON"):
            client.keys()
        stand_in.shutdown()
    assert paths == ["/faces/v1/keys?limit=1000"] * 2 + ["/faces/v1/keys?limit=1000&cursor=7"]
