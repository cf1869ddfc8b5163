"""What every method in the registry promises."""

import dataclasses
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from facespace_models import METHODS, FitError, Identity, Samples
from tests.helpers import as_images, clusters

every = pytest.mark.parametrize("method", METHODS.values(), ids=list(METHODS))
reducing = pytest.mark.parametrize(
    "method",
    [pytest.param(each, id=name) for name, each in METHODS.items() if each is not Identity],
)

shapes = st.tuples(
    st.integers(2, 9),
    st.integers(2, 5),
    st.integers(1, 20).map(lambda n: 3 * n),
    st.integers(0, 999),
)


def faces(*shape, **more):
    samples, labels = clusters(*shape, **more)
    return as_images(samples), labels


def refusal(method, samples, labels):
    with pytest.raises(FitError) as caught:
        method.fit(samples, labels)
    return caught.value


def assert_alike(ours, theirs, within=1e-6):
    np.testing.assert_allclose(ours, theirs, atol=within * np.abs(theirs).max())


@every
@given(shapes)
def test_a_batch_equals_one_by_one(method, shape):
    samples, labels = faces(*shape)
    projection = method().fit(samples, labels)
    probes = np.concatenate([samples[:2], samples + 1])
    singly = np.vstack([projection.transform(probe[None]) for probe in probes])
    assert_alike(projection.transform(probes), singly, 1e-10)


@every
@given(shapes)
def test_a_fit_repeats_and_leaves_its_input_alone(method, shape):
    samples, labels = faces(*shape)
    samples.flags.writeable = labels.flags.writeable = False
    first, second = (method().fit(samples, labels).transform(samples) for _ in range(2))
    np.testing.assert_array_equal(first, second)


@every
@given(shapes)
def test_the_order_of_samples_and_the_kind_of_label_do_not_matter(method, shape):
    samples, labels = faces(*shape)
    order = np.random.default_rng(0).permutation(len(labels))
    shuffled = method().fit(samples[order], [f"p{9 - label}" for label in labels[order]])
    assert_alike(
        shuffled.transform(samples), method().fit(samples, labels).transform(samples), 1e-5
    )


@every
@given(shapes, st.sampled_from([np.uint8, float]))
def test_a_part_of_shared_samples_gives_the_fit_of_that_part_alone(method, shape, kind):
    samples, labels = faces(*shape)
    samples = samples.astype(kind)
    part = np.random.default_rng(0).permutation(len(labels))[1:]
    shared = method().fit(Samples(samples)[part], labels[part])
    alone = method().fit(samples[part].astype(float), labels[part])
    assert_alike(shared.transform(samples), alone.transform(samples), 1e-5)


@every
def test_arrays_round_trip_without_pickle(method):
    samples, labels = faces()
    projection = method().fit(samples[1:], labels[1:]).scaled(2)
    file = io.BytesIO()
    np.savez(file, allow_pickle=False, **projection.to_arrays())
    loaded = method().load(np.load(io.BytesIO(file.getvalue())))
    np.testing.assert_array_equal(loaded.transform(samples), projection.transform(samples))
    assert_alike(
        loaded.transform(samples), 2 * method().fit(samples[1:], labels[1:]).transform(samples)
    )


@every
def test_unseen_samples_land_nearest_their_own_person(method):
    samples, labels = faces(photos=6, features=81)
    seen = np.arange(len(labels)) % 6 > 0
    projected = method().fit(samples[seen], labels[seen]).transform(samples)
    apart = np.linalg.norm(projected[~seen, None] - projected[seen], axis=2)
    assert list(labels[seen][apart.argmin(axis=1)]) == list(labels[~seen])


@reducing
def test_fewer_components_are_the_leading_ones(method):
    samples, labels = faces()
    two, three = (method(count).fit(samples, labels).transform(samples) for count in (2, 3))
    assert_alike(two, three[:, : two.shape[1]], 1e-10)


@reducing
def test_too_many_components_are_refused_with_the_most_possible(method):
    most = method(components=500).fit_at_most(*faces()).components
    error = refusal(method(components=most + 1), *faces())
    assert error.code == "too_many_components"
    assert f"at most {most}" in str(error)


@reducing
@pytest.mark.parametrize("components", [0, -1, 2.5, float("nan")])
def test_impossible_options_are_refused(method, components):
    with pytest.raises(FitError, match="components must be"):
        method(components=components)


@reducing
def test_options_are_frozen_and_described(method):
    with pytest.raises(dataclasses.FrozenInstanceError):
        method().components = 1
    assert all(option.metadata["description"] for option in dataclasses.fields(method))


@every
def test_degenerate_data_is_refused(method):
    samples, labels = faces()
    assert refusal(method(), np.ones_like(samples), labels).code == "identical_images"
    if method is not Identity:
        assert refusal(method(), samples[:1], labels[:1]).code.startswith("too_few")
    assert refusal(method(), samples[:0], labels[:0]).code.startswith("too_few")
    assert refusal(method(), samples, labels[1:]).code == "invalid_data"
    samples[3, 1, 3] = np.nan
    assert "NaN" in str(refusal(method(), samples, labels))


@every
def test_vectors_serve_unless_the_method_needs_pixels(method):
    if method.needs_pixels:
        assert "height, width" in str(refusal(method(), *clusters()))
    else:
        assert method().fit(*clusters()).components >= 3


@every
def test_a_probe_of_the_wrong_length_is_refused(method):
    with pytest.raises(FitError, match=r"\(samples, 30\)"):
        method().fit(*faces()).transform(np.ones((1, 29)))
