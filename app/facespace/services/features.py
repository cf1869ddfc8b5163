"""Stored faces as features."""

from collections.abc import Iterable

from facespace.storage import faces
from facespace.storage.database import Transaction
from facespace.vision.locate import Crop
from facespace.vision.pixels import PixelExtractor


def from_crop(stored: faces.StoredCrop, extractor: PixelExtractor) -> bytes:
    eyes = stored.landmarks and stored.landmarks["eyes"]
    return extractor.extract(Crop.decode(stored.image, eyes)).tobytes()


def compute_missing(
    tx: Transaction, rows: Iterable[faces.FeatureRow], extractor: PixelExtractor
) -> dict[str, bytes]:
    """Derive what the cache lacks, by face id. A face deleted meanwhile is left out."""
    crops = ((row.face_id, faces.crop(tx, row.face_id)) for row in rows if row.data is None)
    return {face_id: from_crop(stored, extractor) for face_id, stored in crops if stored}
