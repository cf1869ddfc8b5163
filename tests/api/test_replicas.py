"""Two server processes on one database."""

import os
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from benchmarks import postgres, replicas
from benchmarks.replicas import SMALL_MODEL
from benchmarks.server import Gallery, Server, eventually
from tests.helpers import assert_problem, start_slow_training


@pytest.fixture(scope="module")
def both(tmp_path_factory, cluster):
    settings = {"job_lease_seconds": 2, **postgres.settings(cluster)}
    with replicas.pair(tmp_path_factory.mktemp("pair"), **settings) as galleries:
        yield galleries
    assert not any(each.server.faults() for each in galleries)


@pytest.fixture
def fresh(both, orl):
    """A new gallery with three people and a model, through each of the two."""
    one = both[0].server.new_gallery()
    one.enrol_all({label: orl[label][:3] for label in ("s5", "s6", "s10")})
    one.train(**SMALL_MODEL)
    return one, Gallery(both[1].server, one.name)


def test_each_write_shows_in_the_others_next_answer(fresh):
    seen = replicas.seen_at_once(*fresh, 20)
    assert seen == {"enrolment": 20, "deletion": 20, "training": 20}


def test_a_key_works_and_is_revoked_on_both(fresh, orl):
    one, other = fresh
    key = one.server.client.post("/v1/keys", json={}).json()
    request = {"files": {"image": orl["s5"][0].data}, "data": {"cropped": "true"}}
    request["headers"] = {"Authorization": f"Bearer {key['key']}"}
    assert other.call("POST", "/identify", **request).is_success
    one.server.client.delete(f"/v1/keys/{key['id']}")
    assert_problem(other.call("POST", "/identify", **request), 401, "unauthorized")


@pytest.mark.sqlite
def test_a_process_that_falls_behind_the_log_loads_the_gallery_afresh(fresh, orl):
    one, other = fresh
    other.identify(orl["s11"][0])
    other.server.process.send_signal(signal.SIGSTOP)
    try:
        one.enrol("s11", orl["s11"][0])
        for size in range(1, 2200):
            one.call("PUT", json={"min_face_size": size})
    finally:
        other.server.process.send_signal(signal.SIGCONT)
    assert other.identify(orl["s11"][0])["label"] == "s11"


def test_a_gallery_that_is_made_anew_has_nothing_of_the_old_one(fresh, orl):
    one, other = fresh
    assert other.identify(orl["s5"][0])["label"] == "s5"
    one.call("DELETE")
    one.call("PUT")
    assert_problem(other.send("/identify", orl["s5"][0]), 409, "weights_unavailable")


def test_trainings_at_once_end_in_one_active_model(fresh, orl):
    def train(number):
        return fresh[number % 2].train(**SMALL_MODEL, components=number + 1)["id"]

    with ThreadPoolExecutor(6) as pool:
        trained = set(pool.map(train, range(6)))
    listed = fresh[0].get("/models")["items"]
    assert fresh[1].get("/models")["items"] == listed
    assert {model["id"] for model in listed[2:] if model["status"] == "ready"} == trained
    assert [model for model in listed if model["active"]] == listed[-1:]
    first, second = (each.send("/identify", orl["s5"][4]).json() for each in fresh)
    assert (first, first["model"]["id"]) == (second, listed[-1]["id"])


def test_a_label_enrolled_through_both_at_once_is_one_person(fresh, orl):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda i: fresh[i % 2].enrol("Ada", orl["s11"][i // 2]), range(16)))
    assert sum(reply["person_created"] for reply in replies) == 1
    assert [each["face_count"] for each in fresh[1].get("/people", label="Ada")["items"]] == [8]


def test_a_kill_loses_no_write_and_the_other_finishes_the_training(fresh, orl):
    one, other = fresh
    other.server.stop()  # so that the job is certain to be the victim's
    one.enrol_all({label: photos[:3] for label, photos in orl.items()})
    path = start_slow_training(one)
    eventually(lambda: one.get(path)["progress"])
    one.server.stop(kill=True)
    other.server.start()
    assert other.get(path)["status"] == "training"
    eventually(lambda: other.get(path)["active"])

    other.train(**SMALL_MODEL)
    one.server.start()
    acknowledged, kept = replicas.kept_through_a_kill(one, other, 30)
    assert kept == acknowledged >= 30


@pytest.mark.postgres
def test_both_recover_when_the_database_restarts(tmp_path):
    with postgres.cluster() as own, replicas.pair(tmp_path, **postgres.settings(own)) as pair:
        assert replicas.recovered(own, *pair) == 2
        assert pair[1].train(**SMALL_MODEL)["active"]
    assert not pair[0].server.faults()


@pytest.mark.postgres
def test_a_database_that_cannot_be_used_stops_the_start_with_one_line(tmp_path, cluster):
    for url, phrase in (
        (cluster.url("missing"), "does not exist"),
        (cluster.url("postgres").replace("@", "secret@"), "password authentication failed"),
        (cluster.new_database("ENCODING 'LATIN1' TEMPLATE template0"), "UTF8"),
    ):
        result = Server(tmp_path, database_url=url, api_key="key").run("serve")
        [line] = result.stderr.splitlines()
        assert (result.returncode, phrase in line, "secret" in line) == (1, True, False)


@pytest.mark.postgres
def test_the_migrations_give_postgres_the_declared_schema(cluster):
    env = {**os.environ, "FACESPACE_DATABASE_URL": cluster.new_database()}
    for step in (["upgrade", "head"], ["check"]):
        subprocess.run([sys.executable, "-m", "alembic", *step], env=env, check=True)
