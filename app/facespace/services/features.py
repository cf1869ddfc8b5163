"""Stored faces as features."""

from collections.abc import Iterable

from facespace.services.specs import Spec
from facespace.storage import faces
from facespace.storage.database import Transaction
from facespace.vision.locate import Crop
from facespace.vision.pixels import PixelExtractor


def pixels_of(stored: faces.StoredCrop, extractor: PixelExtractor) -> bytes:
    return extractor.extract(Crop.decode(stored.image, stored.landmarks)).tobytes()


def compute_missing(tx: Transaction, face_ids: Iterable[str], spec: Spec) -> dict[str, bytes]:
    """Derive the pixels that the cache lacks, by face id. A face deleted meanwhile is left out.

    Embeddings take too long for this, and are left to `backfill`.
    """
    if spec.pixels is None:
        return {}
    extractor = spec.pixels.extractor
    crops = ((face_id, faces.crop(tx, face_id)) for face_id in face_ids)
    return {face_id: pixels_of(stored, extractor) for face_id, stored in crops if stored}
