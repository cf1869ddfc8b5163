"""The k-NN rule, the threshold and the cross-validated rates."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facespace_models import Calibration, Index, LdaGsvd, Recipe, Vote, train
from facespace_models.arrays import unit_rows

PROBE = np.array([[1, 0]], np.float32)
rates = st.floats(1e-9, 0.99)


def faces_at(*distances):
    angles = 2 * np.arcsin(np.array(distances) / 2)
    return np.column_stack([np.cos(angles), np.sin(angles)]).astype(np.float32)


def index_of(k=3, **people):
    index = Index(Vote(k))
    for person, signatures in people.items():
        index.put(person, signatures)
    return index


@given(st.floats(0, 1.5), st.integers(1, 10))
def test_eight_photos_do_not_outvote_one_closer_photo(distance, k):
    index = index_of(k, many=faces_at(*[distance + 0.01] * 8), one=faces_at(distance))
    assert [each.person for each in index.search(PROBE)] == ["one", "many"]


def test_further_photos_can_outvote_a_lone_slightly_closer_one():
    people = {"steady": faces_at(0.61, 0.61, 0.61), "fluke": faces_at(0.6, 0.75, 0.75)}
    assert index_of(3, **people).search(PROBE)[0].person == "steady"
    assert index_of(1, **people).search(PROBE)[0].person == "fluke"


def test_a_face_at_distance_zero_wins_outright():
    best = index_of(same=faces_at(0, 1.4, 1.4), near=faces_at(0.05, 0.05)).search(PROBE)[0]
    assert (best.person, best.distance, best.weight) == ("same", pytest.approx(0), pytest.approx(1))


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 3)), min_size=60, max_size=200))
def test_an_edited_index_answers_like_a_new_one(edits):
    rng = np.random.default_rng(0)
    edited, final = Index(), {}
    for person, faces in edits:
        edited.discard(str(person))
        final.pop(str(person), None)
        if faces:
            final[str(person)] = unit_rows(rng.normal(size=(faces, 8))).astype(np.float32)
            edited.put(str(person), final[str(person)])
    probe = unit_rows(rng.normal(size=(1, 8))).astype(np.float32)
    answers = [
        [(each.person, each.distance) for each in index.search(probe)]
        for index in (edited, index_of(**final))
    ]
    assert answers[0] == answers[1]
    assert (len(edited), edited.faces) == (len(final), sum(map(len, final.values())))


def test_the_shortlist_finds_each_of_many_people():
    rng = np.random.default_rng(0)
    faces = unit_rows(rng.normal(size=(300, 1, 64)) + rng.normal(size=(300, 4, 64)) / 2)
    index = index_of(**{str(person): own[1:] for person, own in enumerate(faces)})
    assert [index.search(own[:1])[0].person for own in faces] == list(map(str, range(300)))


@given(rates, rates, st.integers(1, 100), st.integers(2, 1000))
def test_a_stricter_rate_or_a_grown_gallery_never_loosens(rate, other, people, growth):
    threshold = Calibration(-0.1, 0.1, 50, people, 5 * people).threshold
    assert 0 < threshold(min(rate, other)) <= threshold(max(rate, other))
    assert threshold(rate, people=people * growth) < threshold(rate)
    assert threshold(rate, faces=5 * people * growth) < threshold(rate)
    assert threshold(rate, people=1, faces=1) == threshold(rate)


@pytest.mark.parametrize("rate", [0.1, 0.01, 0.002])
@pytest.mark.parametrize("growth", [1, 8])
def test_the_rate_holds_for_strangers_who_follow_the_model(rate, growth):
    rng = np.random.default_rng(0)
    calibration = Calibration.from_strangers(rng.weibull(10, 1000), people=200, faces=1000)
    nearest = rng.weibull(10, (200_000, growth)).min(axis=1)
    assert rate / 2 < np.mean(nearest <= calibration.threshold(rate, 200 * growth)) <= rate


def test_few_people_can_tighten_the_threshold_but_hardly_loosen_it():
    def threshold(distance, people):
        return Calibration.from_strangers(np.full(50, distance), people, 50).threshold(0.01)

    no_evidence = Calibration.from_strangers(np.array([]), 1, 5).threshold(0.01)
    assert threshold(0.3, 2) < threshold(1.2, 2) == no_evidence
    assert no_evidence < threshold(1.2, 3) < threshold(1.2, 30)


def test_three_people_loosen_the_threshold_for_embeddings_only_halfway():
    def threshold(people):
        return Calibration(0.4, 0.03, 15, people, 15, "embedding").threshold(0.01)

    assert threshold(3) == pytest.approx(np.sqrt(threshold(2) * threshold(10**6)), rel=1e-4)


def test_rates_are_at_chance_for_labels_that_mean_nothing():
    """LDA/GSVD separates such labels perfectly on its own training images."""
    crops = np.random.default_rng(0).integers(0, 256, (100, 30, 25), np.uint8)
    evaluation = train(Recipe(LdaGsvd(), shifts=True), crops, np.arange(100) % 10).evaluation
    assert (evaluation.known_probes, evaluation.stranger_probes) == (100, 100)
    assert evaluation.rank1 < 0.25
    assert evaluation.identification_rate < 0.05
