"""Each released format, from synthetic faces, with the replies that its release gave."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.server import Gallery, Server

RELEASED = Path(__file__).parents[1] / "released"


def within(new, old):
    """The new reply without the fields that the old one did not have."""
    if isinstance(old, dict):
        return {key: within(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [within(*pair) for pair in zip(new, old, strict=True)]
    return new


def replay(server, stored):
    for call in json.loads(stored.with_suffix(".json").read_text("utf-8")):
        reply = server.client.request(call["method"], call["path"], json=call["body"]).json()
        assert within(reply, call["reply"]) == call["reply"]


@pytest.mark.parametrize("dump", sorted(RELEASED.glob("*.sql")), ids=lambda path: path.stem)
def test_a_released_database_gives_the_replies_that_it_gave(tmp_path, dump):
    path = tmp_path / "old.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(dump.read_text("utf-8"))
    with Server(tmp_path, database_url=f"sqlite:///{path}") as server:
        replay(server, dump)

        gallery, copy = Gallery(server), Gallery(server, "copy")
        copy.call("POST", "/restore", content=gallery.call("GET", "/export").content)
        for picture in ("basis", "distances"):
            own, copied = (
                each.get(f"/models/{each.get()['active_model_id']}/{picture}")
                for each in (gallery, copy)
            )
            assert own == copied


@pytest.mark.parametrize("archive", sorted(RELEASED.glob("*.zip")), ids=lambda path: path.stem)
def test_a_released_archive_gives_the_replies_that_it_gave(tmp_path, database, archive):
    with Server(tmp_path, **database) as server:
        Gallery(server).call("POST", "/restore", content=archive.read_bytes()).raise_for_status()
        replay(server, archive)
