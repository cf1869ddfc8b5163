"""The blended vote and the threshold for embeddings, on synthetic people."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facespace_models import Index, Strangers
from facespace_models.arrays import unit_rows
from facespace_models.strangers import VOTE

LENGTH = 121  # as many free directions as an embedding has


def people(count, photos, seed, shared=0.0):
    """Two photos of one person have a cosine near 0.64, and of two people near `shared`."""
    rng = np.random.default_rng(seed)
    own = np.sqrt(0.64 - shared) * unit_rows(rng.normal(size=(count, 1, LENGTH)))
    chance = 0.6 * unit_rows(rng.normal(size=(count, photos, LENGTH)))
    return unit_rows(np.sqrt(shared / LENGTH) + own + chance).astype(np.float32)


def index_of(gallery):
    index = Index(VOTE)
    for person, faces in enumerate(gallery):
        index.put(person, faces)
    return index


@pytest.mark.parametrize(("count", "photos"), [(1, 1), (1, 100), (10, 8), (10, 60), (500, 1)])
@pytest.mark.parametrize("shared", [0, 0.2])
def test_the_rate_holds_at_any_size_and_likeness(count, photos, shared):
    if count == 1:
        shared /= 4  # one person shows nothing of look-alikes; the margin covers this much
    known, gallery = np.split(people(count, 1 + photos, 0, shared), [1], axis=1)
    index = index_of(gallery)
    threshold = Strangers.like(gallery[:256]).threshold(0.05, count, count * photos)
    nearest = np.array([index.search(probe)[0].distance for probe in people(1500, 1, 1, shared)])
    assert np.mean(nearest <= threshold) <= 0.05
    if photos > 1 or not shared:  # one photo each is too little for 500 look-alikes
        assert np.mean([index.search(probe)[0].distance <= threshold for probe in known]) > 0.95


def test_the_rate_holds_among_a_million_people():
    gallery = unit_rows(np.random.default_rng(0).standard_normal((10**6, LENGTH), np.float32))
    threshold = Strangers.like(gallery[:256, None]).threshold(0.05, len(gallery), len(gallery))
    best = np.concatenate(
        [(gallery @ p.T).max(axis=0) for p in np.split(people(200, 1, 1)[:, 0], 8)]
    )
    assert np.mean(np.sqrt(2 - 2 * best) <= threshold) <= 0.05
    known = people(200, 4, 2)
    assert np.mean([VOTE.distances(own[:1], [own[1:]])[0] <= threshold for own in known]) > 0.95


@given(st.floats(1e-9, 0.99), st.integers(1, 10**6), st.integers(1, 50), st.integers(2, 100))
def test_nothing_that_gives_a_stranger_more_chances_loosens(rate, count, photos, factor):
    threshold = Strangers().threshold
    usual = threshold(rate, count, count * photos)
    assert 0 <= threshold(rate / factor, count, count * photos) <= usual < 2
    assert threshold(rate, count * factor, count * photos * factor) <= usual
    assert threshold(rate, count, count * photos * factor) <= usual
    assert usual <= Strangers.of_a_crowd().threshold(rate, count, count * photos)


@given(st.integers(1, 40), st.integers(0, 1000), st.sampled_from([2, 3]))
def test_one_person_under_several_labels_is_no_look_alike(count, seed, labels):
    gallery = people(count, 3 * labels, seed)
    clean = list(gallery[:, :3])
    doubled = [*clean, *np.split(gallery[0, 3:], labels - 1)]
    before, after = (Strangers.like(each).threshold(0.001, 10, 30) for each in (clean, doubled))
    assert after == pytest.approx(before, abs=0.06)


@given(st.integers(2, 40), st.integers(0, 1000), st.integers(0, 2))
def test_a_photo_under_the_wrong_label_is_no_look_alike(count, seed, place):
    gallery = people(count, 4, seed)
    clean = list(gallery[:, :3])
    mixed = [np.insert(gallery[0, :2], place, gallery[1, 3], axis=0), *clean[1:]]
    before, after = (Strangers.like(each).threshold(0.001, 10, 30) for each in (clean, mixed))
    assert after > before - 0.08


def test_a_gallery_in_which_everyone_is_very_alike_is_not_taken_for_one_person():
    assert Strangers.like(people(20, 2, 0, shared=0.5)).mean > 0.5


def test_photos_that_agree_bring_a_person_nearer_but_copies_do_not():
    probe, *faces = people(1, 9, 0)[0, :, None]
    one, copies, eight = VOTE.distances(probe, [faces[0], faces[0].repeat(8, 0), np.vstack(faces)])
    assert eight < one - 0.1
    assert copies == pytest.approx(one)
    assert VOTE.distances(faces[3], [np.vstack(faces)])[0] == 0
