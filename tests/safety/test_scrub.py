"""What SQLite's own secure deletion leaves behind."""

import random
import re
import sqlite3
from contextlib import closing

import pytest

from benchmarks.server import Gallery, Server
from facespace.services import galleries
from facespace.services.context import Context
from facespace.settings import Settings
from facespace.storage import bulk, people
from tests.helpers import cleaned, pattern

PEOPLE = 9000


def labels_in(data):
    return {int(number) for number in re.findall(rb"(?i)<p(\d+)>", data)}


def churned(data_dir, *, filler):
    """Delete most people with no scrub. Return those who are left, and the file."""
    rng, context = random.Random(0), Context(Settings(data_dir=data_dir))
    with closing(context.database) as database:
        galleries.prepare(context)
        row = {"gallery_id": context.views.gallery("default").id, "created_at": 0}
        labels = [f"{rng.randbytes(rng.randrange(1, 30)).hex()}<P{n}>" for n in range(PEOPLE)]
        rows = [
            row
            | {"id": str(n), "label": label, "label_key": label.lower()}
            | {"metadata": {"note": "x" * rng.randrange(600)}}
            for n, label in enumerate(labels)
        ]
        left = set(rng.sample(range(PEOPLE), PEOPLE // 3))
        with database.write() as tx:
            tx.exec_driver_sql(f"CREATE TABLE filler AS SELECT zeroblob({filler})")
            bulk.insert(tx, "people", rows)
            for n in rng.sample(range(PEOPLE), PEOPLE):
                if n not in left:
                    people.delete(tx, str(n))
    return left, data_dir / "facespace.db"


@pytest.mark.parametrize("filler", [0, 51_000_000], ids=["small file", "large file"])
def test_copies_in_the_unused_part_of_a_page_are_wiped(tmp_path, filler):
    left, path = churned(tmp_path / "data", filler=filler)
    assert labels_in(path.read_bytes()) > left
    with Server(tmp_path) as server:
        gallery = Gallery(server)
        everyone = gallery.all("/people")
        person = gallery.enrol("Zenobia", pattern(0, 0))["person_id"]
        gallery.call("DELETE", f"/people/{person}").raise_for_status()
        cleaned(gallery)
        assert labels_in(server.stored_bytes()) == left
        assert gallery.all("/people") == everyone
    with closing(sqlite3.connect(path)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_no_connection_writes_a_wiped_copy_back_from_its_cache(tmp_path):
    left, path = churned(tmp_path, filler=0)
    context = Context(Settings(data_dir=tmp_path))
    with closing(context.database) as database, closing(sqlite3.connect(path)) as other:
        other.execute("PRAGMA cache_size = 100000")
        other.execute("SELECT count(metadata) FROM people").fetchall()
        assert database.scrub()
        other.execute("UPDATE people SET created_at = 1")
        other.commit()
        log = path.with_name("facespace.db-wal")
        assert labels_in(log.read_bytes()) == left


def test_a_long_read_delays_the_scrub_but_not_the_deletion(tmp_path):
    with Server(tmp_path) as server:
        gallery = Gallery(server)
        person = gallery.enrol("Zenobia", pattern(0, 0))["person_id"]
        with closing(sqlite3.connect(server.data_dir / "facespace.db")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM people").fetchall()
            assert gallery.call("DELETE", f"/people/{person}", timeout=15).status_code == 204
            gallery.enrol("Ada", pattern(1, 0))
            assert gallery.get()["cleanup"] == "queued"
            reader.rollback()
            cleaned(gallery)
            assert b"Zenobia" not in server.stored_bytes()
