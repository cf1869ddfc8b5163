"""Galleries of synthetic people, from 100 faces to a million, with real photos sent to them."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks import datasets, everyday, postgres, synthetic
from benchmarks.datasets import Photo, encode
from benchmarks.server import Gallery, Server
from benchmarks.timing import Table, in_turns, milliseconds, seconds
from benchmarks.versus import enrolling, identifying, labelled
from facespace.services import enrol
from facespace.services import galleries as gallery_service
from facespace.services.context import Context
from facespace.services.uploads import Upload
from facespace.settings import Settings
from facespace_models.arrays import Floats
from facespace_models.strangers import VOTE

SIZES = (100, 1000, 10_000, 100_000, 1_000_000)
_MOST_COPIED = 100_000  # faces; a million take 15 GB, and export and restore need four times that


@contextmanager
def filled(faces: int, cluster: postgres.Cluster | None) -> Iterator[tuple[Server, Floats]]:
    """A server that is not started yet, and its people's vectors."""
    photos = synthetic.people(faces // synthetic.PHOTOS)
    sample = next(iter(datasets.everyday("tuning").values()))[0]
    crop = encode(sample.open().resize((224, 224)), "JPEG", quality=95)
    with tempfile.TemporaryDirectory() as folder:
        database = postgres.settings(cluster)
        server = Server(Path(folder), weights_dir=datasets.weights(), **database)
        synthetic.fill(Settings(data_dir=server.data_dir, **database), "default", photos, crop)
        yield server, photos


def first_answer(server: Server, probe: Photo) -> float:
    return seconds(lambda: identifying(Gallery(server.start()))(probe))


def leave_the_page_cache(server: Server) -> None:
    for path in server.data_dir.glob("*.db"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def measure(server: Server, base: Gallery, faces: int) -> dict[str, tuple[float | None, float]]:
    """Each figure with the most that it may be. `base` has 1,000 faces."""
    photos = labelled(datasets.everyday("strangers"))
    probes, anything = [photo for _, photo in photos[:100]], float("inf")
    found: dict[str, tuple[float | None, float]] = {}
    if "FACESPACE_DATABASE_URL" not in server.env:
        leave_the_page_cache(server)
        found["start to first answer, from disk, s"] = first_answer(server, probes[0]), anything
    else:
        first_answer(server, probes[0])
    restarts = []
    for _ in range(3):
        server.stop()
        restarts.append(first_answer(server, probes[0]))
    found["restart to first answer, s"] = median(restarts), 20
    gallery = Gallery(server)
    new = [(f"{label} {faces}", photo) for label, photo in photos[100:150]]
    for name, call, inputs in (("identify", identifying, probes), ("enrol", enrolling, new)):
        taken, least = in_turns(call(gallery), call(base), inputs=inputs, turn=5)
        found[f"{name}, ms"] = taken, anything
        found[f"{name}, against 1,000 faces"] = taken / least, 2
    for person in _people(base, new):
        base.call("DELETE", person)
    steps = {
        "verify, ms": (lambda p: gallery.send("/verify", p, label="9").raise_for_status(), probes),
        "list 50 people, ms": (gallery.get, ["/people"] * 20),
        "show the gallery, ms": (gallery.get, [""] * 9),
        "delete a person, ms": (
            lambda person: gallery.call("DELETE", person).raise_for_status(),
            _people(gallery, new),
        ),
    }
    found |= {title: (milliseconds(*step), anything) for title, step in steps.items()}
    found["peak memory so far, GB"] = server.peak_memory() / 1e9, 1.5
    return found


def _people(gallery: Gallery, faces: list[tuple[str, Photo]]) -> list[str]:
    found = (gallery.get("/people", label=label)["items"] for label, _ in faces)
    return [f"/people/{person['id']}" for people in found for person in people]


def copying(gallery: Gallery) -> dict[str, float]:
    server = gallery.server
    train = partial(gallery.train, method="rlda", features="embedding", activate=False)
    return {
        "train `rlda`, s": seconds(train),
        "`facespace export`, s": seconds(lambda: server.run("export", "a.zip").check_returncode()),
        "`facespace restore`, s": seconds(
            lambda: server.run("restore", "a.zip", "-g", "copy").check_returncode()
        ),
    }


def nearest_of_all(photos: Floats, probes: Floats) -> Iterator[tuple[int, float]]:
    """The built-in model's vote, written out for every person: the winner and the distance."""
    products = photos @ photos.transpose(0, 2, 1)
    for start in range(0, len(probes), 50):
        batch = probes[start : start + 50] @ photos.reshape(-1, photos.shape[2]).T
        for cosines in batch.reshape(len(batch), *photos.shape[:2]):
            weights = np.square(np.square(1 / (2 - 2 * cosines)))  # the distance to the power -8
            lengths = np.einsum("pi,pi->p", np.einsum("pij,pj->pi", products, weights), weights)
            blended = np.einsum("pi,pi->p", weights, cosines) / np.sqrt(lengths)
            yield int(blended.argmax()), float(np.sqrt(2 - 2 * blended.max()))


def agreement(gallery: Gallery, photos: Floats) -> int:
    """Add LFW's known people, and compare each first candidate with that of an exact scan."""
    [split] = everyday.lfw()
    with tempfile.TemporaryDirectory() as folder:
        context = Context(Settings(data_dir=Path(folder), weights_dir=datasets.weights()))
        with closing(context.database):
            gallery_service.prepare(context)
            vector = partial(_embedding, context)
            faces = [f for f in labelled(split.enrolled) if _is_enrolled(gallery, *f)]
            own = everyday.in_parallel(vector, [photo for _, photo in faces])
            answers = everyday.in_parallel(lambda probe: gallery.identify(probe[1]), split.known)
            clear = [
                (*probe, answer)
                for probe, answer in zip(split.known, answers, strict=True)
                if answer["reason"] != "low_quality"
            ]
            probes = np.array(everyday.in_parallel(vector, [photo for _, photo, _ in clear]))
    labels = list(dict.fromkeys(label for label, _ in faces))
    real = [np.array([v for f, v in zip(faces, own, strict=True) if f[0] == who]) for who in labels]
    same = right = 0
    for (truth, _, answer), probe, (person, distance) in zip(
        clear, probes, nearest_of_all(photos, probes), strict=True
    ):
        distances = VOTE.distances(probe[None], real)
        exact = labels[distances.argmin()] if distances.min() < distance else str(person)
        same += answer["candidates"][0]["label"] == exact
        right += answer["label"] == truth
    table = Table("Known probes", "First candidate as in an exact scan", "Named rightly")
    table.row(len(clear), same, right, met=same >= 0.999 * len(clear))
    return table.missed


def _is_enrolled(gallery: Gallery, label: str, photo: Photo) -> bool:
    return gallery.send("/enroll", photo, label=label).is_success


def _embedding(context: Context, photo: Photo) -> Floats:
    return enrol.examine(context, "default", Upload(photo.data, select="center")).embedding.vector


def run(sizes: Sequence[int], cluster: postgres.Cluster | None) -> int:
    columns, missed = [], 0
    with ExitStack() as stack:
        base = Gallery(stack.enter_context(stack.enter_context(filled(1000, cluster))[0]))
        for faces in sizes:
            with filled(faces, cluster) as (server, photos), ExitStack() as running:
                running.callback(server.stop)
                columns.append(measure(server, base, faces))
                if faces <= _MOST_COPIED:
                    copied = copying(Gallery(server))
                    columns[-1] |= {title: (taken, float("inf")) for title, taken in copied.items()}
                if faces == max(sizes):
                    missed += agreement(Gallery(server), photos)
    table = Table("Synthetic faces", *sizes)
    for title in columns[0]:
        cells = [column.get(title, (None, 0)) for column in columns]
        table.row(title, *(c[0] for c in cells), met=all((c[0] or 0) <= c[1] for c in cells))
    return missed + table.missed
