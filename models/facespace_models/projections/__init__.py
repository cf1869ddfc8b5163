"""The registry of methods. The API's schema, the search and the contract tests follow from it."""

from facespace_models.projections.base import Method, Projection
from facespace_models.projections.fisherfaces import Fisherfaces
from facespace_models.projections.identity import Identity
from facespace_models.projections.kpca import Kpca
from facespace_models.projections.lda_gsvd import LdaGsvd
from facespace_models.projections.pca import Pca
from facespace_models.projections.pca2d import Pca2d
from facespace_models.projections.polynomial_pca import PolynomialPca
from facespace_models.projections.rlda import Rlda
from facespace_models.projections.wpca import Wpca
from facespace_models.projections.wpca2d import Wpca2d

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        Pca,
        LdaGsvd,
        Rlda,
        Fisherfaces,
        Wpca,
        Pca2d,
        Wpca2d,
        Kpca,
        PolynomialPca,
        Identity,
    )
}

__all__ = [
    "METHODS",
    "Fisherfaces",
    "Identity",
    "Kpca",
    "LdaGsvd",
    "Method",
    "Pca",
    "Pca2d",
    "PolynomialPca",
    "Projection",
    "Rlda",
    "Wpca",
    "Wpca2d",
]
