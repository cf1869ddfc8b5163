"""What a projection learnt, as images."""

from typing import Literal, NamedTuple

import numpy as np

from facespace_models.arrays import Floats, Integers, Numbers
from facespace_models.metrics import Measured
from facespace_models.plane import leading_axes
from facespace_models.projections.base import Projection
from facespace_models.projections.identity import Unchanged
from facespace_models.projections.linear import Linear
from facespace_models.projections.pca2d import OneSided

Kind = Literal["basis", "mean_parts", "patterns"]


class Pictures(NamedTuple):
    """`mean` is (height, width) in grey levels. `axes` is (count, height, width) around zero."""

    kind: Kind
    mean: Floats
    axes: Floats


def pictures(
    projection: Projection | None, features: Numbers, crops: Numbers, people: Integers, count: int
) -> Pictures:
    """`features` are what the projection takes of `crops` (faces, height, width).

    Only a linear basis on pixels is made of images. 2DPCA's vectors are shown by the part of the
    mean face that each carries. Any other axis is shown by its pattern: the covariance of each
    pixel with the faces' places along it, which for PCA would be the eigenface.
    """
    shape = crops.shape[1:]
    if isinstance(projection, Measured):
        projection = projection.projection
    if isinstance(projection, Linear) and features.shape[1:] == shape:
        basis = projection.basis[:, :count].T.reshape(-1, *shape)
        return Pictures("basis", projection.mean.reshape(shape), basis)
    if isinstance(projection, OneSided):
        vectors, face = projection.basis[:, :count], projection.mean - projection.mean.mean()
        rule = "ik,hk,hw->kiw" if projection.axis == "rows" else "ik,wk,hw->khi"
        return Pictures("mean_parts", projection.mean, np.einsum(rule, vectors, vectors, face))
    places = projection.transform(features) if projection else np.asarray(features, float)
    places = places - places.mean(axis=0)
    if projection is None or isinstance(projection, Unchanged):  # its axes have no order
        places = places @ leading_axes(places, people, count)
    mean = crops.mean(axis=0, dtype=float)
    return Pictures("patterns", mean, np.tensordot(places[:, :count], crops - mean, (0, 0)))
