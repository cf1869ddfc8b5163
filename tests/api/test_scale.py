"""A gallery that takes many batches to load."""

from contextlib import closing

import numpy as np

from benchmarks import scale, synthetic
from facespace.services.context import Context
from facespace.settings import Settings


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
