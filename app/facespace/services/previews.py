"""Show a photo, and what enrolling would make of it. Nothing is stored."""

from dataclasses import dataclass, replace

from facespace.services import enrol, uploads
from facespace.services.context import Context
from facespace.services.specs import Spec
from facespace.services.uploads import Upload
from facespace.storage import galleries, models
from facespace.storage.faces import StoredCrop
from facespace.vision import show
from facespace.vision.locate import Crop, LocatedFace
from facespace.vision.pixels import PixelExtractor

PREVIEW_SIDE = 1600


@dataclass(frozen=True)
class Alignment:
    """`grey` and `clahe` are PNG files of a pixel model's crop, before and after CLAHE."""

    face: LocatedFace
    crop: StoredCrop
    grey: bytes
    clahe: bytes
    warnings: list[str]


def photo(context: Context, upload: Upload) -> tuple[tuple[int, int], bytes]:
    """The photo's full size, and a JPEG of it."""
    with uploads.open_photo(context, upload) as opened:
        return opened.size, show.preview(opened, PREVIEW_SIDE)


def align(context: Context, name: str, upload: Upload) -> Alignment:
    """The pixel crops are those of the active model, or the default ones if it has none."""
    with context.database.read() as tx:
        active = Spec.of(models.active(tx, galleries.get(tx, name)))
    probe = enrol.examine(context, name, upload)
    stored = StoredCrop(*probe.face.crop.encode())
    crop = Crop.decode(stored.image, stored.landmarks)
    extractor = active.pixels.extractor if active.pixels else PixelExtractor()
    return Alignment(
        probe.face,
        stored,
        show.grey_png(replace(extractor, clahe_clip=0).extract(crop)),
        show.grey_png(extractor.extract(crop)),
        enrol.warnings_about(probe, active, None),
    )
