"""Part of the accuracy benchmarks, and turned photos with published eye positions.

The share of strangers named varies by 1.5 points or more between draws, so a bound of 2% on its
mean takes tens of draws to test.
"""

from dataclasses import replace

import pytest

from benchmarks import datasets, everyday
from benchmarks.accuracy import CASES, METHODS, Case, turned_photos_missed
from benchmarks.protocol import draw, mean_rates

pytestmark = pytest.mark.sqlite

SHAPES = {("orl", 30, 5), ("orl", 3, 7), ("yaleb", 3, 10)}  # the bundled faces add ten people
TESTED = [case for case in CASES if (case.data, case.people, case.photos) in SHAPES]


@pytest.mark.parametrize(
    ("draws", "methods"), [(20, ["rlda"]), pytest.param(50, METHODS, marks=pytest.mark.long)]
)
def test_the_bundled_faces_are_recognised_and_their_strangers_refused(server, orl, draws, methods):
    targets = Case("orl", 10, 5, dict.fromkeys(METHODS, 0.9), {"rlda": 0.65})
    splits = [draw(orl, 10, 5, seed) for seed in range(draws)]
    for method, rates in mean_rates(server, splits, methods).items():
        assert targets.met(method, rates), (method, rates)


@pytest.mark.parametrize("case", TESTED, ids=lambda case: f"{case.data}-{case.people}")
@pytest.mark.long
def test_the_benchmarks_first_draws_meet_its_targets(server, case):
    data = datasets.of_pixels(case.data)
    splits = [draw(data, case.people, case.photos, seed, max_probes=120) for seed in range(20)]
    if not case.first_right and not case.known_named:  # its only target is for strangers
        splits = [replace(split, known=split.known[:1]) for split in splits]
    # On ORL, the bundled faces cover the other methods.
    methods = ["rlda"] if case.data == "orl" else METHODS
    for method, rates in mean_rates(server, splits, methods).items():
        assert case.met(method, rates), (method, rates)


@pytest.mark.long
def test_an_everyday_photo_turned_and_enlarged_gets_its_own_label(server):
    people = dict(list(datasets.clicked("lfw", "known").items())[:60])
    assert turned_photos_missed(server, people, size=30) == 0


@pytest.mark.long
def test_everyday_photos_meet_the_targets_with_296_people(neural_server):
    assert [row for row in everyday.whole(neural_server) if not row.met] == []


def test_three_people_do_not_lend_their_names_to_strangers(neural_server):
    splits = [replace(split, known=[]) for split in everyday.lfw(people=3)[:48]]
    for rate, result in everyday.measure(neural_server, splits).items():
        assert result.strangers_named <= 2 * rate


@pytest.mark.long
def test_one_tightly_cropped_person_does_not_lend_their_name_to_strangers(neural_server):
    splits = [draw(everyday.unseen_yaleb(), 1, 5, seed, 50) for seed in range(8)]
    splits = [replace(split, known=split.known[:10]) for split in splits]
    result = everyday.measure(neural_server, splits)[0.01]
    assert result.strangers_named <= 0.02
    assert result.known_named > 0.7


@pytest.mark.parametrize(
    "pixels", [16, *(pytest.param(n, marks=pytest.mark.long) for n in (10, 40))]
)
def test_spoilt_photos_do_not_match_each_other(neural_server, pixels):
    split = everyday.lfw(people=40)[0]
    split = replace(split, known=[], strangers=split.strangers[:100])
    titles = [title for title in everyday.SPOILS if title.startswith(f"face at {pixels}")]
    assert [row for row in everyday.degraded(neural_server, split, titles) if not row.met] == []
