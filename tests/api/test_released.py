"""Each released database format, from synthetic faces, with the replies that its release gave."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from benchmarks.server import Server

DUMPS = sorted((Path(__file__).parents[1] / "released").glob("*.sql"))


def within(new, old):
    """The new reply without the fields that the old one did not have."""
    if isinstance(old, dict):
        return {key: within(new[key], value) for key, value in old.items()}
    if isinstance(old, list):
        return [within(*pair) for pair in zip(new, old, strict=True)]
    return new


@pytest.mark.parametrize("dump", DUMPS, ids=lambda path: path.stem)
def test_a_released_database_gives_the_replies_that_it_gave(tmp_path, dump):
    path = tmp_path / "old.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(dump.read_text("utf-8"))
    with Server(tmp_path, database_url=f"sqlite:///{path}") as server:
        for call in json.loads(dump.with_suffix(".json").read_text("utf-8")):
            reply = server.client.request(call["method"], call["path"], json=call["body"]).json()
            assert within(reply, call["reply"]) == call["reply"]
