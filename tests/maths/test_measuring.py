"""Splits, the rates and curves drawn from them, and the search's guards against luck."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_curve

from facespace_models import Samples
from facespace_models.arrays import unit_rows
from facespace_models.comparison import Report, equal_error
from facespace_models.recipe import UNTRAINED
from facespace_models.search import Search
from facespace_models.splits import Protocol, sample
from facespace_models.trials import Experiment, Trials

galleries = st.lists(st.integers(1, 8), min_size=1, max_size=15).map(
    lambda sizes: np.repeat(np.arange(len(sizes)), sizes)
)


def trials_of(known, strangers, right=None, faces_a_person=1):
    right = np.ones(len(known), bool) if right is None else right
    rows = []
    for face, distance in enumerate([*known, *strangers]):
        person, stranger = face // faces_a_person, face >= len(known)
        hit = not stranger and right[face]
        first, rank = (person, 1) if hit else (10**6, 2)
        rows.append((face, person, stranger, first, distance, distance, rank, distance))
    return Trials.of(rows)


@given(galleries, st.floats(0, 0.99), st.none() | st.integers(1, 5), st.integers(0, 99))
def test_a_split_never_probes_with_what_it_enrolled(people, share, photos, seed):
    protocol, count = Protocol(7, seed, share, photos), people.max() + 1
    splits = list(protocol.draw(people))
    assert [[list(part) for part in s] for s in splits] == [
        [list(part) for part in s] for s in protocol.draw(people)
    ]
    for enrolled, probes in splits:
        assert sorted([*enrolled, *probes]) == list(range(len(people)))
        assert count - len(set(people[enrolled])) == protocol.strangers_among(count) < count
        assert np.bincount(people[enrolled]).max() <= (photos or 8)


def test_five_splits_make_everyone_a_stranger_once():
    people = np.repeat(np.arange(20), 5)
    left_out = [set(range(20)) - set(people[s.enrolled]) for s in Protocol(5).draw(people)]
    assert sorted(person for some in left_out for person in some) == list(range(20))


def test_a_sample_takes_whole_people_and_those_with_one_photo_last():
    people = np.repeat(np.arange(301), [*[1] * 200, *[4] * 100, 500])
    sizes = np.bincount(people[sample(people, 430)], minlength=301)
    assert (sizes[:200].sum(), set(sizes[200:300]), sizes[300]) == (10, {4}, 20)


def test_the_curve_and_the_equal_error_rate_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    known, strangers = rng.normal(0.6, 0.1, 700), rng.normal(0.85, 0.1, 500)
    right = rng.random(700) < 0.95
    trials = trials_of(known, strangers, right)
    report = Report.of(trials, trials.distance <= 0.7, ranks=2)

    scores = -np.append(np.where(right, known, 9), strangers)
    accepted, identified, _ = roc_curve(~trials.stranger, scores, drop_intermediate=False)
    assert report.identification_curve[0].false_accept_rate == 0.002  # one of 500
    for point in report.identification_curve[:-1]:
        best = identified[accepted <= point.false_accept_rate + 1e-12].max()
        assert point.identification_rate == pytest.approx(best)
        assert np.mean(strangers <= point.threshold) <= point.false_accept_rate
    crossing = accepted[np.argmin(np.abs(accepted - (1 - identified)))]
    assert report.equal_error_rate.value == pytest.approx(crossing, abs=0.002)
    assert report.match_curve == [right.mean(), 1]
    assert report.identification_rate.value == np.mean(right & (known <= 0.7))
    assert report.misidentification_rate.value == np.mean(~right & (known <= 0.7))
    assert report.false_accept_rate.value == np.mean(strangers <= 0.7)


def test_the_equal_error_rate_at_its_ends():
    assert equal_error(trials_of([0.1, 0.2], [0.8, 0.9])) == 0
    assert equal_error(trials_of([0.8, 0.9], [0.1, 0.2])) == 1
    assert equal_error(trials_of([0.1, math.inf], [0.8, 0.9], [True, False])) == 0.5


def test_a_rate_with_no_probe_is_none_and_a_perfect_one_is_in_doubt():
    trials = trials_of([0.5] * 20, [])
    report = Report.of(trials, np.ones(20, bool), ranks=1)
    assert report.false_accept_rate is report.equal_error_rate is None
    assert report.rank1.low < 0.85 < report.rank1.value == report.rank1.high == 1


def test_intervals_cover_the_truth_when_a_persons_photos_rise_and_fall_together():
    rng, covered = np.random.default_rng(0), 0
    for _ in range(200):
        right = rng.random(300) < rng.beta(1.6, 0.4, 30).repeat(10)
        rank1 = Report.of(trials_of([0.5] * 300, [], right, 10), right, ranks=1).rank1
        covered += rank1.low <= 0.8 <= rank1.high
    assert covered >= 180


def searched(noises, seed, people=24):
    """Each candidate sees the same people through noise of its own."""
    labels = np.repeat(np.arange(people), 4)

    def prepare(candidate):
        rng = np.random.default_rng([seed, candidate])
        noise = noises[candidate] * rng.normal(size=(len(labels), 128))
        samples = Samples(unit_rows(rng.normal(size=(people, 128))[labels] + noise))
        return Experiment(UNTRAINED, samples, labels), 0.01

    search = Search(labels, prepare, math.inf)
    return search, search.pick(0, lambda _: range(len(noises)))


def test_the_luck_of_the_best_of_equals_is_taken_off_its_rate():
    raw, corrected = [], []
    for seed in range(4):
        search, winner = searched([2.6] * 12, seed)
        rates = [outcome.rates().rank1 for outcome in search.tried.values()]
        raw.append(rates[winner] - np.mean(rates))
        corrected.append(raw[-1] - search.optimism(winner, search.tried).rank1)
    assert np.mean(raw) > 0.04
    assert np.mean(corrected) < 0.02


def test_only_a_real_gain_beats_the_holder():
    for seed in range(3):
        search, _ = searched([1.3] * 8, seed)
        holder = min(search.tried.values(), key=lambda outcome: outcome.names)
        assert max(outcome.names for outcome in search.tried.values()) > holder.names
        assert search.successor(holder, range(8)) is None
    search, _ = searched([1.6, 1.6, 1.2, 0.6], 0)
    assert search.successor(search.outcome(0), range(4)) == 3
