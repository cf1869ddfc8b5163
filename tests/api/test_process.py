"""Starting, stopping and crashing, on servers of their own."""

import json
import re
import sqlite3
from contextlib import closing
from typing import get_args

import pytest

from benchmarks.server import Gallery, Server, eventually
from facespace_models import METHODS
from facespace_models.metrics import Metric
from tests.helpers import assert_problem, cleaned, noise, person_id, start_slow_training


def test_the_main_job_gives_the_same_answers_after_a_restart(tmp_path, database, orl):
    def answers():
        probes = [photo for photos in orl.values() for photo in photos[5:]]
        return [gallery.send("/identify", photo).json() for photo in probes]

    labels = list(orl)
    with Server(tmp_path, **database) as server:
        gallery = Gallery(server)
        gallery.enrol_all({label: orl[label][:5] for label in labels[:10]})
        gallery.train()
        assert gallery.evaluate(splits=1)["results"][0]["rank1"]["value"] > 0.8
        gallery.enrol_all({labels[10]: orl[labels[10]][:5]})
        key, before = server.key, answers()
        server.stop(kill=True)
        server.start()
        assert (server.key, answers()) == (key, before)

    names = [each["faces"][0]["label"] for each in before]
    assert sum(name == labels[i // 5] for i, name in enumerate(names[:55])) >= 38
    assert names[55:] == [None] * 10


def test_every_kind_of_model_gives_the_same_answers_in_another_process(tmp_path, orl):
    specs = [{"method": method} for method in METHODS]
    specs += [{"method": "kpca", "kernel": "gaussian", "metric": m} for m in get_args(Metric)]
    with Server(tmp_path) as one, Server(tmp_path) as other:
        writer, reader = Gallery(one), Gallery(other)
        writer.enrol_all({label: orl[label][:4] for label in ("s5", "s6", "s10", "s11")})
        for spec in specs:
            writer.train(**spec)
            face = writer.enrol("s12", orl["s12"][0])
            for label, photo in (("s5", 0), ("s6", 7), ("s12", 0)):
                answer = writer.identify(orl[label][photo])
                assert answer == reader.identify(orl[label][photo])
                assert answer["candidates"][0]["label"] == label, spec
            writer.call("DELETE", f"/people/{face['person_id']}")


@pytest.mark.parametrize("kill", [False, True])
def test_an_interrupted_training_resumes(tmp_path, orl, kill):
    with Server(tmp_path, job_lease_seconds=2) as server:
        gallery = Gallery(server)
        gallery.enrol_all({label: photos[:4] for label, photos in orl.items()})
        path = start_slow_training(gallery)
        eventually(lambda: gallery.get(path)["progress"])
        server.stop(kill=kill)
        server.start()
        assert gallery.get(path)["status"] == "training"
        eventually(lambda: gallery.get(path)["active"])
        assert gallery.identify(orl["s5"][0])["label"] == "s5"


def test_several_workers_serve_one_database(tmp_path, orl):
    with Server(tmp_path, workers=2, threads=6, api_key="chosen") as server:
        assert "2 x 3 threads" in server.log.read_text()
        gallery = Gallery(server)
        gallery.enrol_all({label: orl[label][:3] for label in ("s5", "s6")})
        gallery.train()
        assert gallery.identify(orl["s5"][0])["label"] == "s5"
        assert server.run("admin-key").stdout == "chosen\n"
        for _ in range(20):  # each on a new connection, which either worker may take
            gallery.call("GET", "/faces", headers={"Connection": "close"})
        key = 'facespace_requests_total{route="list_faces",status="200"}'
        assert eventually(lambda: f"{key} 20.0" in server.client.get("/metrics").text)


def test_the_files_are_private_even_after_a_careless_copy(tmp_path):
    def open_to_others():
        files = [server.data_dir, *server.data_dir.iterdir()]
        return [path.name for path in files if path.stat().st_mode & 0o077]

    with Server(tmp_path) as server:
        Gallery(server).enrol("Zenobia", noise(0))
        assert open_to_others() == []
        server.stop(kill=True)
        for path in (server.data_dir, *server.data_dir.iterdir()):
            path.chmod(0o755)
        server.start()
        assert open_to_others() == []
    assert "facespace admin-key" in server.log.read_text()
    assert server.run("admin-key").stdout == f"{server.key}\n"


def test_limits_are_settings(tmp_path, orl):
    with Server(tmp_path, max_image_bytes=20_000, max_training_bytes=2_500_000) as server:
        gallery = Gallery(server)
        too_large = gallery.send("/enroll", noise(0, (200, 200)), label="Ada")
        assert_problem(too_large, 413, "image_too_large", "20,000")

        gallery.enrol_all({label: orl[label][:5] for label in ("s5", "s6", "s10", "s11")})
        refused = gallery.call("POST", "/train")
        assert_problem(refused, 422, "training_too_large")
        gallery.train(crop=json.loads(re.search(r"\[.*\]", refused.json()["detail"])[0]))

        # A gallery that has outgrown the budget still gets its refit after a deletion.
        gallery.enrol_all(orl)
        gallery.call("DELETE", f"/people/{person_id(gallery, 's5')}")
        cleaned(gallery)
        assert gallery.identify(orl["s40"][0])["label"] == "s40"


@pytest.mark.parametrize(
    ("setting", "phrase"),
    [
        ({"api_key": " "}, "FACESPACE_API_KEY"),
        ({"cors_origins": "a.example/app"}, "FACESPACE_CORS_ORIGINS"),
        ({"max_image_bytes": "lots"}, "FACESPACE_MAX_IMAGE_BYTES"),
        ({"database_url": "mysql://ada:secret@db/faces"}, "SQLite file"),
        ({"database_url": "postgres://ada:secret@db/faces"}, "FACESPACE_API_KEY"),
    ],
)
def test_a_bad_setting_stops_the_start_with_one_line(tmp_path, setting, phrase):
    result = Server(tmp_path, **setting).run("serve")
    [line] = result.stderr.splitlines()
    assert result.returncode == 1
    assert phrase in line
    assert "secret" not in line


@pytest.mark.parametrize("journal", ["WAL", "DELETE"])  # a backup made by VACUUM INTO has no WAL
def test_a_database_from_a_newer_release_is_refused_untouched(tmp_path, journal):
    def files():
        return {each: (each.read_bytes(), each.stat().st_mtime_ns) for each in folder.iterdir()}

    (folder := tmp_path / "elsewhere").mkdir()
    with closing(sqlite3.connect(folder / "faces.db")) as database:
        database.execute(f"PRAGMA journal_mode = {journal}")
        database.execute("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    before = files()
    result = Server(tmp_path, database_url=f"sqlite:///{folder}/faces.db").run("serve")
    assert (result.returncode, files()) == (1, before)
    assert "newer Facespace" in result.stderr
