"""Each method against an independent statement of it, with few features and with many."""

import numpy as np
import pytest
import scipy.linalg
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from facespace_models import FitError, LdaGsvd, Pca, Rlda
from tests.helpers import clusters


def assert_equal_but_for_signs(ours, theirs):
    np.testing.assert_allclose(ours * np.sign((ours * theirs).sum(axis=0)), theirs, atol=1e-7)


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
