"""A gallery that takes many batches to load, and long reads beside deletions."""

import sqlite3
from contextlib import closing

import numpy as np

from benchmarks import scale, synthetic
from benchmarks.server import Gallery, Server
from facespace.services.context import Context
from facespace.settings import Settings
from tests.helpers import eventually, pattern


def test_a_large_gallery_loads_whole_and_ranks_as_an_exact_scan_does(tmp_path, database):
    settings = Settings(data_dir=tmp_path, **database)
    photos = synthetic.people(601, 7)  # no batch of rows ends with a person's last face
    synthetic.fill(settings, "default", photos, b"")
    noise = np.random.default_rng(0).normal(0, 0.1, photos[::3, 0].shape).astype(np.float32)
    probes = photos[::3, 0] + noise
    probes /= np.linalg.norm(probes, axis=1, keepdims=True)
    context = Context(settings)
    with closing(context.database), context.views.open("default") as view:
        assert (len(view.index), view.index.faces) == (601, 601 * 7)
        found = [view.search(probe)[0] for probe in probes]
    exact = list(scale.nearest_of_all(photos, probes))
    assert [each.label for each in found] == [str(person) for person, _ in exact]
    np.testing.assert_allclose([each.distance for each in found], [d for _, d in exact], atol=2e-4)


def test_a_long_read_delays_the_scrub_but_not_the_deletion(tmp_path):
    def on_disk():
        return any(b"Zenobia" in path.read_bytes() for path in server.data_dir.iterdir())

    with Server(tmp_path) as server:
        gallery = Gallery(server)
        person = gallery.enrol("Zenobia", pattern(0, 0))["person_id"]
        with closing(sqlite3.connect(server.data_dir / "facespace.db")) as reader:
            reader.execute("BEGIN")
            reader.execute("SELECT count(*) FROM people").fetchall()
            assert gallery.call("DELETE", f"/people/{person}", timeout=15).status_code == 204
            gallery.enrol("Ada", pattern(1, 0))
            reader.rollback()
            eventually(lambda: not on_disk())
