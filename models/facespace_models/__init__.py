"""The mathematics of Facespace: projections, the k-NN rules, thresholds and evaluation."""

from facespace_models.errors import FitError
from facespace_models.evaluation import Evaluation
from facespace_models.knn import Candidate, Index, Vote
from facespace_models.plain import PlainKnn
from facespace_models.projections import (
    METHODS,
    Fisherfaces,
    Identity,
    Kpca,
    LdaGsvd,
    Method,
    Pca,
    Pca2d,
    PolynomialPca,
    Projection,
    Rlda,
    Wpca,
    Wpca2d,
)
from facespace_models.recipe import Recipe
from facespace_models.samples import Samples
from facespace_models.signatures import EmbeddingEncoder, Encoder
from facespace_models.strangers import Strangers
from facespace_models.thresholds import Calibration
from facespace_models.training import Trained, train

__all__ = [
    "METHODS",
    "Calibration",
    "Candidate",
    "EmbeddingEncoder",
    "Encoder",
    "Evaluation",
    "Fisherfaces",
    "FitError",
    "Identity",
    "Index",
    "Kpca",
    "LdaGsvd",
    "Method",
    "Pca",
    "Pca2d",
    "PlainKnn",
    "PolynomialPca",
    "Projection",
    "Recipe",
    "Rlda",
    "Samples",
    "Strangers",
    "Trained",
    "Vote",
    "Wpca",
    "Wpca2d",
    "train",
]
