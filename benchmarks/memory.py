"""Train on a large gallery over HTTP, and read the server's peak memory. It needs Linux."""

import argparse
import random
import time

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.everyday import in_parallel
from benchmarks.server import Gallery, temporary_server
from facespace_models import METHODS

MOST_BYTES = 2_000_000_000
MUST_TRAIN = ("pca", "2dpca", "lda_gsvd", "rlda", "fisherfaces")
PHOTOS = 5


def enrol(gallery: Gallery, count: int) -> None:
    """A person is one LFW photo, and their faces are cuts of it that lie a few pixels apart."""
    parts = [datasets.everyday(part).values() for part in ("known", "strangers", "tuning")]
    photos = [photo for part in parts for own in part for photo in own]

    def one(person: int) -> None:
        image = photos[person % len(photos)].open().convert("L")
        for place in random.Random(person).sample(range(64), PHOTOS):
            x, y = 56 + place % 8, 46 + place // 8
            cut = image.crop((x, y, x + 130, y + 156)).resize((50, 60))
            gallery.enrol(str(person), Photo(encode(cut)))

    in_parallel(one, range(count // PHOTOS))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faces", type=int, default=20_000)
    count, missed = parser.parse_args().faces, 0
    print("| `method` | Outcome | Seconds | Peak, GB |")
    print("| --- " * 4 + "|")
    with temporary_server() as server:
        enrol(Gallery(server), count)
        probe = Photo(encode(datasets.cropped("orl")["s1"][0].open()))
        for method in (*METHODS, "auto"):
            server.stop()  # so that the peak is this training's own
            gallery = Gallery(server.start())
            gallery.send("/identify", probe)  # the model before is loaded, as it would be in use
            start = time.monotonic()
            reply = gallery.call("POST", "/train", json={"method": method, "wait": 600})
            seconds = time.monotonic() - start
            gallery.send("/identify", probe)
            outcome, peak = reply.json().get("code") or reply.json()["status"], server.peak_memory()
            allowed = ("ready",) if method in MUST_TRAIN else ("ready", "training_too_large")
            met = outcome in allowed and peak <= MOST_BYTES
            missed += not met
            cells = f"| `{method}` | {outcome} | {seconds:.1f} | {peak / 1e9:.2f}"
            print(cells, "|" if met else "| MISSED", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    datasets.run(main)
