"""The papers' k-NN and its three distances."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.neighbors import KNeighborsClassifier

from facespace_models import FitError, Pca, PlainKnn, Recipe
from facespace_models.metrics import RIDGE

METRICS = ["euclidean", "cosine", "mahalanobis"]


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(("voting", "weights"), [("weighted", "distance"), ("majority", "uniform")])
@given(st.sampled_from([1, 3, 7]), st.sampled_from([3, 40]), st.integers(0, 999))
def test_it_equals_scikit_learn(metric, voting, weights, k, length, seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(1, 1, (50, length)) @ rng.normal(size=(length, length))
    enrolled, probes, labels = points[:30], points[30:], np.arange(30) % 2  # two never tie
    ours = PlainKnn(k, voting, metric).classify(enrolled, labels, probes)

    options = {}
    if metric == "cosine":  # the weights go by the chord between the unit vectors
        enrolled, probes = (
            x / np.linalg.norm(x, axis=1, keepdims=True) for x in (enrolled, probes)
        )
    if metric == "mahalanobis":
        covariance = np.cov(enrolled.T)
        ridge = RIDGE * np.trace(covariance) / length * np.eye(length)
        span = np.linalg.pinv(covariance, 1e-12, hermitian=True) @ covariance
        enrolled, probes = enrolled @ span, probes @ span
        options = {"metric": metric, "metric_params": {"VI": np.linalg.inv(covariance + ridge)}}
    theirs = KNeighborsClassifier(k, weights=weights, algorithm="brute", **options)
    assert list(ours) == list(theirs.fit(enrolled, labels).predict(probes))


def test_a_face_at_distance_zero_wins_a_weighted_vote_and_a_tie_goes_to_the_nearest():
    enrolled, labels = np.array([[0.0], [1e-4], [2e-4], [5]]), ["same", "near", "near", "far"]
    assert PlainKnn(3).classify(enrolled, labels, enrolled[:1]) == ["same"]
    assert PlainKnn(3, "majority").classify(enrolled, labels, enrolled[:1]) == ["near"]
    assert PlainKnn(2, "majority").classify(enrolled, labels, np.array([[4.0]])) == ["far"]


@pytest.mark.parametrize("metric", METRICS)
def test_the_index_picks_whom_the_rule_picks_and_never_shows_them_closer_than_anyone(metric):
    crops = np.random.default_rng(0).integers(0, 256, (90, 16, 16), np.uint8)
    enrolled, probes, people = crops[:60], crops[60:], np.arange(60) % 12
    recipe = Recipe(Pca(8), k=5, voting="majority", metric=metric)
    encoder, index = recipe.matcher(recipe.load(recipe.fit(enrolled, people).to_arrays()))
    index.put(99, encoder.enrolled(probes))
    for person in range(12):
        index.put(person, encoder.enrolled(enrolled[people == person]))
    index.search(encoder.probe(probes[0]))
    index.discard(99)

    features = Pca(8).fit(enrolled, people).transform(crops)
    expected = recipe.plain.classify(features[:60], people, features[60:])
    for probe, person in zip(encoder.probes(probes), expected, strict=True):
        found = index.search(probe, 12)
        assert found[0].person == person
        assert index.closest(probe, found[0]) == pytest.approx(min(c.distance for c in found))


def test_an_unknown_value_is_refused_with_the_known_ones():
    with pytest.raises(FitError, match="euclidean or cosine or mahalanobis"):
        PlainKnn(metric="manhattan")
