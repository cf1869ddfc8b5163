"""Logs, metrics, headers and the stop."""

import os
import signal
import sqlite3
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import get_args

import pytest
from prometheus_client.parser import text_string_to_metric_families

from benchmarks.server import Gallery, Server, eventually
from facespace.metrics import Stage
from facespace.services.weights import DETECTOR
from facespace.settings import Settings
from tests.helpers import assert_problem, noise

ELSEWHERE = {"Origin": "https://app.example"}
PREFLIGHT = ELSEWHERE | {
    "Access-Control-Request-Method": "POST",
    "Access-Control-Request-Headers": "authorization,content-type",
}


def logged(server, reply):
    own = reply.headers["x-request-id"]
    return eventually(lambda: [x for x in server.logged() if x.get("request_id") == own])


def samples(server):
    families = text_string_to_metric_families(server.client.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def test_a_request_has_an_id_and_one_line_in_the_log(server, gallery):
    key = server.client.post("/v1/keys").json()
    reply = gallery.call("GET", "/people", headers={"Authorization": f"Bearer {key['key']}"})
    [line] = logged(server, reply)
    expected = {"route": "list_people", "status": 403, "code": "forbidden", "key_id": key["id"]}
    assert line.items() > expected.items()
    for sent, kept in (("trace-17.a", True), ("Ada Lovelace", False), ("a" * 65, False)):
        reply = gallery.call("GET", headers={"X-Request-Id": sent})
        assert (reply.headers["x-request-id"] == sent) == kept


def test_no_personal_data_reaches_the_log_or_the_metrics_even_in_a_fault(tmp_path):
    with Server(tmp_path) as server:
        gallery = Gallery(server, "zenobia")
        gallery.call("PUT")
        gallery.enrol("Zenobia", noise(0), metadata='{"note": "Zenobia"}')
        gallery.get("/people", label="Zenobia")
        gallery.call("GET", "/Zenobia")
        gallery.call("POST", "/train", json={"Zenobia": 1})
        server.client.delete(
            "/api/v1/recognition/subjects/Zenobia", headers={"x-api-key": "Zenobia"}
        )
        with closing(sqlite3.connect(server.data_dir / "facespace.db")) as database, database:
            database.execute("""UPDATE people SET metadata = '"Zenobia"'""")
        fault = gallery.call("GET", "/people")  # the exception's message quotes the bad value
        assert_problem(fault, 500, "internal_error")
        eventually(lambda: len(logged(server, fault)) == 2)
        assert "ValidationError" in logged(server, fault)[1]["traceback"][0]
        shown = server.client.get("/metrics").text
    shown += server.log.read_text()
    assert "zenobia" not in shown.lower()
    assert server.key not in shown


@pytest.mark.sqlite
def test_the_metrics_time_each_stage_and_count_verdicts_and_jobs(album, orl):
    before = samples(album.server)
    album.enrol("s5", replace(orl["s5"][0], detect=True))
    album.train(method="none")
    album.call("PATCH", f"/models/{album.get('/models')['items'][0]['id']}", json={"active": True})
    assert [album.identify(orl[who][1])["label"] for who in ("s5", "s6")] == ["s5", None]
    album.call("DELETE", f"/faces/{album.get('/faces')['items'][0]['id']}")
    after = samples(album.server)
    grown = {key: value - before.get(key, 0) for key, value in after.items()}
    assert all(grown["facespace_stage_seconds_sum", stage] > 0 for stage in get_args(Stage))
    assert [grown["facespace_verdicts_total", each] for each in ("named", "too_far")] == [1, 1]
    assert grown["facespace_requests_total", "identify", "200"] == 2
    assert grown["facespace_job_seconds_count", "train", "done"] >= 1
    assert after["facespace_jobs", "evaluate"] == 0


@pytest.mark.sqlite
def test_replies_are_not_cached_sniffed_or_shared_with_other_origins(server):
    for path in ("/v1/galleries", "/v1/nothing", "/api/v1/recognition/subjects", "/", "/docs"):
        headers = server.client.get(path, headers=ELSEWHERE).headers
        assert headers["cache-control"] in ("no-store", "no-cache")
        assert headers["x-content-type-options"] == "nosniff"
        assert "frame-ancestors 'none'" in headers["content-security-policy"]
        assert ("unsafe" in headers["content-security-policy"]) == (path == "/docs")
        for reply in (headers, server.client.options(path, headers=PREFLIGHT).headers):
            assert not any(name.startswith("access-control") for name in reply)


def test_a_page_reads_replies_only_from_an_origin_that_is_listed(tmp_path, browser):
    script = """([url, key]) => fetch(url, {method: "PUT", headers: {Authorization: key}}).then(
        (reply) => [reply.status, reply.headers.has("x-request-id")], () => "blocked")"""
    site = ThreadingHTTPServer(("127.0.0.1", 0), BaseHTTPRequestHandler)  # any page will do
    threading.Thread(target=site.serve_forever, daemon=True).start()
    listed, other = (f"http://{host}:{site.server_port}" for host in ("127.0.0.1", "localhost"))
    with site, Server(tmp_path, cors_origins=f"{listed}/") as api, browser.new_page() as page:
        outcomes = []
        for origin in (listed, other):
            page.goto(f"{origin}/")
            target = [f"{api.url}/v1/galleries/default", f"Bearer {api.key}"]
            outcomes.append(page.evaluate(script, target))
        site.shutdown()
    assert outcomes == [[200, True], "blocked"]


def test_origins_are_read_as_people_type_them():
    typed = " HTTPS://App.example:443/, 'http://localhost:5173';http://[::1]:80\n"
    origins = ("https://app.example", "http://localhost:5173", "http://[::1]")
    assert Settings(cors_origins=typed).cors_origins == origins


def test_a_stop_finishes_the_requests_under_way_and_lets_waiters_go(tmp_path, orl):
    def slow_body():
        yield b'{"min_face_size"'
        eventually(lambda: "Shutting down" in server.log.read_text())
        yield b": 30}"

    with Server(tmp_path) as server, ThreadPoolExecutor(2) as pool:
        gallery = Gallery(server)
        gallery.enrol_all({label: photos[:4] for label, photos in orl.items()})
        write = pool.submit(gallery.call, "PUT", content=slow_body())
        slow = {"method": "pca", "crop": [200, 240], "shifts": True, "wait": 600}
        training = pool.submit(gallery.call, "POST", "/train", json=slow)
        eventually(lambda: len(gallery.get("/models")["items"]) == 2)
        server.process.send_signal(signal.SIGTERM)
        assert write.result().json()["min_face_size"] == 30
        assert (training.result().status_code, server.process.wait(30)) == (202, 0)
    assert not server.faults()


def test_a_worker_is_alive_before_it_is_ready(tmp_path):
    """Reading the weights blocks, since one of the files is a pipe."""
    (tmp_path / "weights").mkdir()
    os.mkfifo(pipe := tmp_path / "weights" / DETECTOR.name)
    server = Server(tmp_path, api_key="key")
    with ThreadPoolExecutor(1) as pool:
        starting = pool.submit(server.start)
        eventually(lambda: server.log.exists() and '"starting"' in server.log.read_text())
        assert server.client.get("/healthz").is_success
        assert_problem(server.client.get("/readyz"), 503, "starting")
        pipe.write_bytes(b"")
        starting.result().stop()
