"""What every method in the registry promises."""

import dataclasses
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facespace_models import METHODS, FitError, Projection
from tests.helpers import clusters

pytestmark = pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))

shapes = st.tuples(st.integers(2, 9), st.integers(2, 5), st.integers(3, 60), st.integers(0, 999))


def refusal(method, samples, labels):
    with pytest.raises(FitError) as caught:
        method.fit(samples, labels)
    return caught.value


@given(shapes)
def test_a_batch_equals_one_by_one(method, shape):
    samples, labels = clusters(*shape)
    projection = method().fit(samples, labels)
    singly = np.vstack([projection.transform(row[None]) for row in samples])
    np.testing.assert_allclose(projection.transform(samples), singly, atol=1e-8)


@given(shapes)
def test_a_fit_repeats_and_leaves_its_input_alone(method, shape):
    samples, labels = clusters(*shape)
    samples.flags.writeable = labels.flags.writeable = False
    first, second = (method().fit(samples, labels) for _ in range(2))
    np.testing.assert_array_equal(first.basis, second.basis)


@given(shapes)
def test_the_order_of_samples_and_the_kind_of_label_do_not_matter(method, shape):
    samples, labels = clusters(*shape)
    order = np.random.default_rng(0).permutation(len(labels))
    shuffled = method().fit(samples[order], [f"p{9 - label}" for label in labels[order]])
    np.testing.assert_allclose(shuffled.basis, method().fit(samples, labels).basis, atol=1e-5)


def test_arrays_round_trip_without_pickle(method):
    samples, labels = clusters()
    projection = method().fit(samples, labels)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **projection.to_arrays())
    loaded = Projection.from_arrays(np.load(io.BytesIO(file.getvalue())))
    np.testing.assert_array_equal(loaded.transform(samples), projection.transform(samples))


def test_unseen_samples_land_nearest_their_own_person(method):
    samples, labels = clusters(photos=6, features=80)
    seen = np.arange(len(labels)) % 6 > 0
    projected = method().fit(samples[seen], labels[seen]).transform(samples)
    apart = np.linalg.norm(projected[~seen, None] - projected[seen], axis=2)
    assert list(labels[seen][apart.argmin(axis=1)]) == list(labels[~seen])


def test_fewer_components_are_the_leading_ones(method):
    two, three = (method(components=count).fit(*clusters()) for count in (2, 3))
    np.testing.assert_allclose(two.basis, three.basis[:, :2], atol=1e-10)


def test_too_many_components_are_refused_with_the_most_possible(method):
    most = method(components=500).fit_at_most(*clusters()).components
    error = refusal(method(components=most + 1), *clusters())
    assert error.code == "too_many_components"
    assert f"at most {most}" in str(error)


@pytest.mark.parametrize("components", [0, -1, 2.5, float("nan")])
def test_impossible_options_are_refused(method, components):
    with pytest.raises(FitError, match="components must be"):
        method(components=components)


def test_options_are_frozen_and_described(method):
    with pytest.raises(dataclasses.FrozenInstanceError):
        method().components = 1
    assert all(option.metadata["description"] for option in dataclasses.fields(method))


def test_degenerate_data_is_refused(method):
    samples, labels = clusters()
    assert refusal(method(), np.ones_like(samples), labels).code == "identical_images"
    assert refusal(method(), samples[:1], labels[:1]).code.startswith("too_few")
    assert refusal(method(), samples[:0], labels[:0]).code.startswith("too_few")
    assert refusal(method(), samples, labels[1:]).code == "invalid_data"
    samples[3, 3] = np.nan
    assert "NaN" in str(refusal(method(), samples, labels))


def test_a_probe_of_the_wrong_length_is_refused(method):
    with pytest.raises(FitError, match=r"\(samples, 30\)"):
        method().fit(*clusters()).transform(np.ones((1, 29)))
