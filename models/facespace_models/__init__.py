"""The mathematics of Facespace: projections, the k-NN rule, thresholds and evaluation."""

from facespace_models.errors import FitError
from facespace_models.evaluation import Evaluation
from facespace_models.knn import Candidate, Index, Vote
from facespace_models.projections import METHODS, LdaGsvd, Method, Pca, Projection, Rlda
from facespace_models.recipe import Recipe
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
    "FitError",
    "Index",
    "LdaGsvd",
    "Method",
    "Pca",
    "Projection",
    "Recipe",
    "Rlda",
    "Strangers",
    "Trained",
    "Vote",
    "train",
]
