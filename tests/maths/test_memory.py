"""The estimates on which a training is refused before it starts."""

import tracemalloc

import numpy as np
import pytest

from facespace_models import METHODS, Recipe, train
from facespace_models.arrays import unit_rows
from facespace_models.projections.base import Size

ALL_PAIRS = {"wpca", "2dwpca", "kpca", "polynomial_pca"}


def assert_within_estimate(recipe, samples, photos):
    tracemalloc.start()
    train(recipe, samples, np.arange(len(samples)) // photos)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    size = Size(len(samples), len(samples) // photos, samples.shape[1:])
    assert peak <= recipe.memory_needed(size) <= 5 * peak


@pytest.mark.parametrize("name", [name for name in METHODS if not METHODS[name].needs_pixels])
def test_training_on_embeddings_stays_within_its_estimate(name):
    faces = 600 if name in ALL_PAIRS else 6000
    embeddings = unit_rows(np.random.default_rng(0).standard_normal((faces, 128), np.float32))
    assert_within_estimate(Recipe(METHODS[name](), None, features="embedding"), embeddings, 3)


@pytest.mark.parametrize("name", METHODS)
@pytest.mark.parametrize(
    ("faces", "side", "options"),
    [
        pytest.param(1500, 16, {}, marks=pytest.mark.long),
        (60, 64, {"shifts": True}),
        (100, 32, {"metric": "mahalanobis"}),
    ],
)
def test_training_on_pixels_stays_within_its_estimate(name, faces, side, options):
    faces = min(faces, 600) if name in ALL_PAIRS else faces
    crops = np.random.default_rng(0).integers(0, 256, (faces, side, side), np.uint8)
    assert_within_estimate(Recipe(METHODS[name](), **options), crops, 20)


@pytest.mark.parametrize("people", [20, 4000, 19_999])
def test_only_the_methods_on_all_pairs_outgrow_two_gigabytes_with_20000_crops(people):
    size = Size(20_000, people, (60, 50))
    refused = {n for n, method in METHODS.items() if Recipe(method()).memory_needed(size) > 2e9}
    assert refused == ALL_PAIRS
