"""Fill a gallery with synthetic people: random vectors in place of embeddings.

They go straight into the database, since enrolling a million photos would take hours.
"""

import time
import uuid
from contextlib import closing

import numpy as np

from facespace.services import galleries as gallery_service
from facespace.services.context import Context
from facespace.settings import Settings
from facespace.storage import bulk, galleries
from facespace.storage.database import Transaction
from facespace.storage.rows import rising_id
from facespace.vision import embed
from facespace_models.arrays import Floats, unit_rows

PHOTOS = 5
_SPREAD = 0.75  # two photos of a person then have a cosine of 0.64
_PEOPLE_A_WRITE = 10_000


def people(count: int, photos: int = PHOTOS) -> Floats:
    """Return (people, photos, length). Person `i` is labelled `str(i)`."""
    rng = np.random.default_rng(count)
    centres, noise = (
        unit_rows(rng.standard_normal((count, each, embed.LENGTH), np.float32))
        for each in (1, photos)
    )
    return unit_rows(centres + _SPREAD * noise)


def fill(settings: Settings, name: str, photos: Floats, crop: bytes) -> None:
    """Every face gets this JPEG as its crop, so that rows lie as far apart as real ones."""
    context = Context(settings)
    with closing(context.database) as database:
        gallery_service.prepare(context)
        gallery = gallery_service.put(context, name, {})[0].gallery
        for first in range(0, len(photos), _PEOPLE_A_WRITE):
            with database.write() as tx:
                _add(tx, gallery.id, first, photos[first : first + _PEOPLE_A_WRITE], crop)
        with database.write() as tx:
            galleries.restart_log(tx, gallery.id)
            bulk.analyse(tx)
        database.scrub()


def _add(tx: Transaction, gallery_id: str, first: int, photos: Floats, crop: bytes) -> None:
    common = {"gallery_id": gallery_id, "created_at": time.time()}
    everyone = [
        {"id": str(uuid.uuid4()), "label": str(i), "label_key": str(i), "metadata": {}, **common}
        for i in range(first, first + len(photos))
    ]
    common |= {"located": "cropped", "media_type": "image/jpeg", "image": crop}
    faces = [
        {"id": face_id, "face_id": face_id, "person_id": person["id"], **common}
        | {"digest": face_id.replace("-", "") * 2, "extractor": embed.KEY}
        | {"data": embed.to_bytes(embed.Embedding(vector, None, 0))}
        for person, own in zip(everyone, photos, strict=True)
        for vector in own
        for face_id in [rising_id()]
    ]
    bulk.insert(tx, "people", everyone)
    for start in range(0, len(faces), 100):
        for table in ("faces", "crops", "features"):
            bulk.insert(tx, table, faces[start : start + 100])
