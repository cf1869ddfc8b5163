"""Give embeddings to the faces that were enrolled while there were no weights."""

import logging
import random
import threading
from collections.abc import Iterator

from facespace.errors import UnavailableError
from facespace.services.context import Context
from facespace.storage import faces, feature_cache, galleries
from facespace.vision import embed
from facespace.vision.locate import Crop
from facespace.vision.networks import Networks

_log = logging.getLogger(__name__)

_FACES_A_STEP = 8
_POLL_SECONDS, _RETRY_SECONDS = 0.5, 30


def steps(context: Context, networks: Networks, gallery_id: str | None) -> Iterator[int]:
    """Work through one gallery or all, and yield how many faces are left before each step.

    Any number of threads and processes can do this at once. Each takes the faces in an order of
    its own and skips those that are done, so they share the work.
    """
    with context.database.read() as tx:
        waiting = feature_cache.without_features(tx, embed.KEY, gallery_id=gallery_id)
    random.shuffle(waiting)
    for start in range(0, len(waiting), _FACES_A_STEP):
        yield len(waiting) - start
        _fill(context, networks, waiting[start : start + _FACES_A_STEP])


def when_weights_arrive(context: Context, stopping: threading.Event) -> None:
    """A thread's whole life: wait for the networks, then fill every gallery, as after a restore."""
    while not stopping.is_set():
        try:
            if context.faces_to_embed.is_set() and (networks := context.networks.get()):
                context.faces_to_embed.clear()
                for _ in steps(context, networks, None):
                    if stopping.is_set():
                        break
            stopping.wait(_POLL_SECONDS)
        except UnavailableError as error:
            _log.warning("Stored faces cannot be embedded yet. %s", error.detail)
            context.faces_to_embed.set()
            stopping.wait(_RETRY_SECONDS)
        except Exception:
            _log.exception("Stored faces could not be embedded. This is tried again shortly.")
            context.faces_to_embed.set()
            stopping.wait(_RETRY_SECONDS)


def _fill(context: Context, networks: Networks, face_ids: list[str]) -> None:
    with context.database.read() as tx:
        still = feature_cache.without_features(tx, embed.KEY, among=face_ids)
        crops = {face_id: stored for face_id in still if (stored := faces.crop(tx, face_id))}
    if not crops:
        return
    embeddings = {
        face_id: embed.embed(networks, Crop.decode(stored.image, stored.landmarks))
        for face_id, stored in crops.items()
    }
    with context.database.write() as tx:
        for face_id, embedding in embeddings.items():
            feature_cache.cache_features(tx, embed.KEY, {face_id: embed.to_bytes(embedding)})
            faces.set_flaw(tx, face_id, embedding.flaw)
        for gallery_id, person_ids in faces.owners(tx, embeddings).items():
            galleries.log(tx, gallery_id, "embed", person_ids)
