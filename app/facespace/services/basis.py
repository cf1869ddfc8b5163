"""A model's mean face and axes, as PNG files."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from facespace.errors import ConflictError
from facespace.services import corpus
from facespace.services.context import Context
from facespace.services.exhibits import Exhibit
from facespace.storage.feature_cache import FeatureRow
from facespace.vision import show
from facespace.vision.pixels import PixelExtractor
from facespace_models.arrays import Numbers
from facespace_models.pictures import Kind, pictures

_FOR_EMBEDDINGS = PixelExtractor(75, 90, margin=0.3, clahe_clip=0)


@dataclass(frozen=True)
class Basis:
    kind: Kind
    mean: bytes
    axes: list[bytes]


def of_model(context: Context, name: str, model_id: str, count: int) -> Basis:
    exhibit = Exhibit.of(context, name, model_id)
    rows = exhibit.sample()
    if exhibit.spec.pixels:
        features = crops = exhibit.features(rows)
    else:
        rows, crops = _lined_up(context, rows)
        features = exhibit.features(rows)
    found = pictures(exhibit.projection, features, crops, corpus.numbered(rows), count)
    return Basis(found.kind, show.grey_png(found.mean), [*map(show.signed_png, found.axes)])


def _lined_up(context: Context, rows: Sequence[FeatureRow]) -> tuple[list[FeatureRow], Numbers]:
    """The faces of the more common framing, since only their pixels line up, with grey crops."""
    framed: dict[str, dict[FeatureRow, Numbers]] = {}
    for row, crop in corpus.crops(context, rows):
        framed.setdefault(crop.framing, {})[row] = _FOR_EMBEDDINGS.extract(crop)
    if not framed:
        raise ConflictError("no_usable_faces", "The gallery's faces were deleted meanwhile.")
    most = max(framed.values(), key=len)
    return list(most), np.array(list(most.values()))
