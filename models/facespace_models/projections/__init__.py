"""The registry of methods. The API's schema and the contract tests follow from it."""

from facespace_models.projections.base import Method, Projection
from facespace_models.projections.lda_gsvd import LdaGsvd
from facespace_models.projections.pca import Pca
from facespace_models.projections.rlda import Rlda

METHODS: dict[str, type[Method]] = {method.name: method for method in (Pca, LdaGsvd, Rlda)}

__all__ = ["METHODS", "LdaGsvd", "Method", "Pca", "Projection", "Rlda"]
