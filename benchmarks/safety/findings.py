"""What a drill reports, and what the drills share."""

import shutil
import subprocess
from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks import datasets
from benchmarks.datasets import MissingDataError, Photo, encode
from benchmarks.server import Gallery, eventually


class Finding(NamedTuple):
    """One that is `timed` depends on the machine, so no test holds it."""

    what: str
    value: object
    met: bool = True
    timed: bool = False


def none(what: str, count: int) -> Finding:
    return Finding(what, count, count == 0)


def some(what: str, count: int) -> Finding:
    """Shows that the drill met the case that it is about."""
    return Finding(what, count, count > 0)


def failed(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if not finding.met and not finding.timed]


@cache
def _orl() -> list[list[Photo]]:
    return list(datasets.bundled_orl().values())


def own_face(person: int, photo: int = 0) -> Photo:
    """An ORL face under a grain of its own, so that no two share their bytes."""
    pixels = np.asarray(_orl()[person % 13][(person // 13 + photo) % 10].open(), int)
    grain = np.random.default_rng([person, photo]).integers(-12, 13, pixels.shape)
    return Photo(encode(Image.fromarray(np.clip(pixels + grain, 0, 255).astype(np.uint8))))


def with_own_mounts(script: str) -> list[str]:
    """A command that runs another after a shell script, whose mounts no other process sees."""
    unshare = ["unshare", "--map-root-user", "--mount"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        raise MissingDataError("This user cannot make a mount namespace with unshare")
    return [*unshare, "sh", "-c", f'{script} && exec "$@"', "sh"]


def settle(gallery: Gallery) -> None:
    """Wait until no training or cleaning is left."""
    eventually(lambda: all(model["status"] != "training" for model in gallery.all("/models")))
    eventually(lambda: gallery.get()["cleanup"] == "idle")
