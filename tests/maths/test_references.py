"""Each method against an independent statement of it, with few features and with many."""

from itertools import combinations

import numpy as np
import pytest
import scipy.linalg
from scipy.spatial.distance import pdist
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facespace_models import (
    Fisherfaces,
    FitError,
    Identity,
    Kpca,
    LdaGsvd,
    Pca,
    Pca2d,
    PolynomialPca,
    Rlda,
    Samples,
    Wpca,
    Wpca2d,
)
from tests.helpers import clusters


def assert_equal_but_for_signs(ours, theirs, atol=1e-7):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=atol)


def scatter_factors(samples, labels):
    means = np.array([samples[labels == person].mean(axis=0) for person in np.unique(labels)])
    between = np.sqrt(np.bincount(labels))[:, None] * (means - samples.mean(axis=0))
    return between, samples - means[labels]


def uneven(features, people=5):
    samples, labels = clusters(people, 6, features)
    return samples[3:], labels[3:]


@pytest.mark.parametrize("features", [8, 70])
@pytest.mark.parametrize("whiten", [False, True])
@pytest.mark.parametrize("components", [5, 0.9])
def test_pca_equals_scikit_learn(features, whiten, components):
    samples, labels = uneven(features)
    theirs = PCA(components, whiten=whiten, svd_solver="full").fit_transform(samples)
    assert_equal_but_for_signs(
        Pca(components, whiten).fit(samples, labels).transform(samples), theirs
    )


@pytest.mark.parametrize("features", [8, 24, 70])
def test_lda_gsvd_equals_the_papers_two_svds(features):
    samples, labels = uneven(features)
    stacked = np.vstack(scatter_factors(samples, labels))
    p, r, q = np.linalg.svd(stacked, full_matrices=False)
    rank = np.linalg.matrix_rank(stacked)
    w = np.linalg.svd(p[:5, :rank])[2].T
    theirs = (q[:rank].T / r[:rank] @ w)[:, :4]
    ours = LdaGsvd().fit(samples, labels).basis
    # G Gᵀ fixes every distance, and is blind to the rotation that ties leave open.
    np.testing.assert_allclose(ours @ ours.T, theirs @ theirs.T, atol=1e-8)


@pytest.mark.parametrize(("people", "features"), [(5, 8), (12, 4)])
def test_lda_gsvd_is_classical_lda_where_that_exists(people, features):
    samples, labels = uneven(features, people)
    theirs = LinearDiscriminantAnalysis().fit(samples, labels).scalings_
    ours = LdaGsvd().fit(samples, labels).basis
    assert_equal_but_for_signs(*(basis / np.linalg.norm(basis, axis=0) for basis in (ours, theirs)))


def test_lda_gsvd_orders_tied_directions_by_their_scatter_among_the_features():
    samples, labels = uneven(70)
    between, within = scatter_factors(samples, labels)
    basis = LdaGsvd().fit(samples, labels).basis
    np.testing.assert_allclose(within @ basis, 0, atol=1e-8)
    null = scipy.linalg.null_space(within)
    best = np.linalg.svd(between @ null, compute_uv=False)[:4]
    reached = np.linalg.norm(between @ basis, axis=0) / np.linalg.norm(basis, axis=0)
    np.testing.assert_allclose(reached, best)


@pytest.mark.parametrize(("people", "features"), [(5, 8), (5, 70), (12, 4)])
@pytest.mark.parametrize("shrinkage", [0.01, 0.75, 1])
def test_rlda_solves_the_generalised_eigenproblem(people, features, shrinkage):
    samples, labels = uneven(features, people)
    between, within = scatter_factors(samples, labels)
    covariance = within.T @ within / len(samples)
    sphere = np.trace(covariance) / features * np.eye(features)
    shrunk = (1 - shrinkage) * covariance + shrinkage * sphere
    theirs = scipy.linalg.eigh(between.T @ between, shrunk)[1][:, ::-1][:, :4]
    assert_equal_but_for_signs(Rlda(shrinkage=shrinkage).fit(samples, labels).basis, theirs)


def test_rlda_refuses_people_whose_photos_do_not_vary():
    with pytest.raises(FitError, match="Each person's images are identical"):
        Rlda().fit([[0, 1], [0, 1], [1, 0], [1, 0]], [0, 0, 1, 1])


def images(count=14, shape=(5, 4), seed=0):
    return np.random.default_rng(seed).integers(0, 256, (count, *shape), np.uint8)


def leading_eigenvectors(symmetric, count):
    return np.linalg.eigh(symmetric)[1][:, ::-1][:, :count]


def weighted_pairs(samples, labels):
    """Each pair of different people's samples, as its difference and its weight."""
    for i, j in combinations(range(len(labels)), 2):
        difference = samples[i].astype(float) - samples[j]
        if labels[i] != labels[j] and difference.any():
            yield difference, 1 / np.linalg.norm(difference)


@pytest.mark.parametrize(("people", "features"), [(5, 8), (5, 70), (12, 9)])
def test_fisherfaces_equals_scikit_learns_pca_and_lda(people, features):
    samples, labels = uneven(features, people)
    reduced = PCA(7, svd_solver="full").fit_transform(samples)
    theirs = LinearDiscriminantAnalysis(solver="eigen").fit_transform(reduced, labels)
    ours = Fisherfaces(pca_components=7).fit(samples, labels).transform(samples)
    assert_equal_but_for_signs(ours, theirs)


@pytest.mark.parametrize("features", [8, 70])
def test_wpca_maximises_the_weighted_distances_between_people(features):
    samples, labels = uneven(features)
    samples[0] = samples[-1]  # one photo under two labels
    scatter = sum(weight * np.outer(d, d) for d, weight in weighted_pairs(samples, labels))
    assert_equal_but_for_signs(Wpca(4).fit(samples, labels).basis, leading_eigenvectors(scatter, 4))


@pytest.mark.parametrize("axis", ["rows", "columns"])
@pytest.mark.parametrize("method", [Pca2d, Wpca2d])
def test_the_two_dimensional_methods_equal_the_papers_sums(method, axis):
    samples, labels = images(150), np.arange(150) % 7
    matrices = samples if axis == "rows" else samples.swapaxes(1, 2)
    centred = matrices - matrices.mean(axis=0)
    terms = [(each, 1) for each in centred] if method is Pca2d else weighted_pairs(matrices, labels)
    w = leading_eigenvectors(sum(weight * each @ each.T for each, weight in terms), 3)
    theirs = np.array([(w.T @ each).ravel() for each in centred])
    assert_equal_but_for_signs(method(3, axis).fit(samples, labels).transform(samples), theirs)


KERNELS = [
    ({"degree": 2}, {"kernel": "poly", "degree": 2, "gamma": 1, "coef0": 1}),
    ({"degree": 3}, {"kernel": "poly", "degree": 3, "gamma": 1, "coef0": 1}),
    ({"kernel": "gaussian", "sigma": 2}, {"kernel": "rbf", "gamma": 1 / 8}),
]


@pytest.mark.parametrize(("options", "their_options"), KERNELS)
@pytest.mark.parametrize("as_bytes", [False, True])
def test_kpca_equals_scikit_learn_on_seen_and_unseen_samples(options, their_options, as_bytes):
    scaled = images(20).reshape(20, -1) / 255
    given = images(20) if as_bytes else scaled
    theirs = KernelPCA(6, **their_options).fit(scaled[:14]).transform(scaled)
    ours = Kpca(6, **options).fit(given[:14], np.arange(14)).transform(given)
    assert_equal_but_for_signs(ours, theirs)


def test_the_gaussian_kernels_default_width_is_the_typical_distance():
    samples, labels = uneven(8)
    sigma = np.sqrt(np.mean([np.sum((a - b) ** 2) for a, b in combinations(samples, 2)]))
    default, stated = (
        Kpca(4, "gaussian", sigma=each).fit(samples, labels) for each in (None, sigma)
    )
    np.testing.assert_allclose(default.transform(samples + 1), stated.transform(samples + 1))


def literal_map(image, terms, reach):
    x = image / 255
    pairs = np.array(
        [
            x[a] * x[b]
            for a, b in combinations(np.ndindex(x.shape), 2)
            if reach is None or (abs(a[0] - b[0]) < reach and abs(a[1] - b[1]) < reach)
        ]
    )
    parts = {
        "quadratic": [x, x**2, pairs],
        "root": [np.sqrt(2) * x, np.sqrt(x), x**2, np.sqrt(2) * pairs],
        "cubic": [x, x**2, x**3, pairs],
    }
    return np.concatenate([part.ravel() for part in parts[terms]])


@pytest.mark.parametrize("terms", ["quadratic", "root", "cubic"])
@pytest.mark.parametrize("reach", [None, 1, 2, 3, 9])
def test_polynomial_pca_equals_pca_on_the_literal_map(terms, reach):
    samples = images(20)
    mapped = np.array([literal_map(image, terms, reach) for image in samples])
    theirs = PCA(6, svd_solver="full").fit(mapped[:14]).transform(mapped)
    ours = PolynomialPca(6, terms, reach).fit(samples[:14], np.arange(14)).transform(samples)
    assert_equal_but_for_signs(ours, theirs)


def test_full_size_images_give_the_literal_maps_distances():
    samples = images(9, (112, 92))
    x = samples / 255
    parts = [x, x**2, x[:, 1:] * x[:, :-1], x[:, :, 1:] * x[:, :, :-1]]
    parts += [x[:, 1:, 1:] * x[:, :-1, :-1], x[:, 1:, :-1] * x[:, :-1, 1:]]
    mapped = np.hstack([part.reshape(9, -1) for part in parts])
    ours = PolynomialPca(8, neighbourhood=2).fit(samples, np.arange(9)).transform(samples)
    np.testing.assert_allclose(pdist(ours), pdist(mapped))


def test_none_leaves_the_features_as_they_are():
    samples, labels = uneven(8)
    np.testing.assert_array_equal(Identity().fit(samples, labels).transform(samples), samples)


@pytest.mark.parametrize("rank", [60, 5])
def test_a_few_components_of_many_samples_equal_the_full_decomposition(rank):
    """They come from an iteration in single precision, unless the rank is too low for that."""
    rng = np.random.default_rng(0)
    samples = rng.normal(size=(300, rank)) * 0.9 ** np.arange(rank) @ rng.normal(size=(rank, 400))
    ours = Pca(10).fit_at_most(samples, np.arange(300)).transform(samples)
    theirs = PCA(min(rank, 10), svd_solver="full").fit_transform(samples)
    assert_equal_but_for_signs(ours, theirs, atol=1e-3)


def test_the_products_of_bytes_are_exact():
    rows = np.random.default_rng(0).choice([0, 1, 255], (6, 5000)).astype(np.uint8)
    np.testing.assert_array_equal(Samples(rows).dots(), rows.astype(int) @ rows.T.astype(int))
