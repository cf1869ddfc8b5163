"""Two server processes on one database: what one acknowledges, the other must show at once."""

import tempfile
import threading
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path

import httpx

from benchmarks import datasets, postgres
from benchmarks.server import Gallery, Server
from benchmarks.timing import Table

SMALL_MODEL = {"method": "pca", "crop": [16, 20]}


@contextmanager
def pair(folder: Path, **settings: object) -> Iterator[tuple[Gallery, Gallery]]:
    """Both start at the same moment on a new database. With PostgreSQL they share no file."""
    homes = [folder / name if "database_url" in settings else folder for name in ("a", "b")]
    for home in homes:
        home.mkdir(exist_ok=True)
    servers = [Server(home, **settings) for home in homes]
    with ExitStack() as stack, ThreadPoolExecutor(2) as pool:
        one, other = map(Gallery, pool.map(stack.enter_context, servers))
        orl = datasets.bundled_orl()
        one.enrol_all({label: orl[label][:2] for label in ("s5", "s6", "s10")})
        one.train(**SMALL_MODEL)
        yield one, other


def seen_at_once(one: Gallery, other: Gallery, rounds: int) -> Counter[str]:
    """How often each kind of write showed in the next answer. They take turns at writing."""
    photos, seen = datasets.bundled_orl()["s11"], Counter[str]()
    for number in range(rounds):
        writer, reader = (one, other) if number % 2 else (other, one)
        photo, label = photos[number % len(photos)], f"Visitor {number}"
        person = writer.enrol(label, photo)["person_id"]
        seen["enrolment"] += reader.identify(photo)["label"] == label
        writer.call("DELETE", f"/people/{person}").raise_for_status()
        seen["deletion"] += label not in [c["label"] for c in reader.identify(photo)["candidates"]]
        old, new = writer.get()["active_model_id"], writer.train(**SMALL_MODEL)["id"]
        seen["training"] += reader.send("/identify", photo).json()["model"]["id"] == new
        writer.call("DELETE", f"/models/{old}").raise_for_status()
    return seen


def kept_through_a_kill(victim: Gallery, survivor: Gallery, writes: int) -> tuple[int, int]:
    """Kill one amid enrolments. Return how many it acknowledged, and how many the other has."""
    photo, numbers = datasets.bundled_orl()["s12"][0], count()
    acknowledged: list[str] = []
    enough = threading.Event()

    def enrol_until_cut_off() -> None:
        try:
            with suppress(httpx.TransportError):
                while True:
                    acknowledged.append(victim.enrol(f"Guest {next(numbers)}", photo)["id"])
                    if len(acknowledged) >= writes:
                        enough.set()
        finally:
            enough.set()

    with ThreadPoolExecutor(4) as pool:
        writers = [pool.submit(enrol_until_cut_off) for _ in range(4)]
        enough.wait()
        victim.server.process.kill()
        for writer in writers:
            writer.result()
    victim.server.stop()
    survivor.enrol("After the kill", photo)
    kept = sum(survivor.call("GET", f"/faces/{face}/image").is_success for face in acknowledged)
    victim.server.start()
    return len(acknowledged), kept


def recovered(cluster: postgres.Cluster, one: Gallery, other: Gallery) -> int:
    """Crash the database, and count the servers whose first write and answer then succeed.

    `one` is asked during the outage, and `other` is left with its dead connections.
    """
    photos = datasets.bundled_orl()["s16"]
    cluster.stop()
    refused = one.send("/identify", photos[0]).json()["code"] == "storage_unavailable"
    cluster.start()
    return sum(
        refused
        and writer.send("/enroll", photo, label="Back").is_success
        and reader.identify(photo)["label"] == "Back"
        for writer, reader, photo in ((other, one, photos[0]), (one, other, photos[1]))
    )


def run(rounds: int = 1000) -> int:
    writes = ("enrolment", "deletion", "training")
    table = Table("Database", *(f"Next answer shows {w}" for w in writes), "Kept", "Recovered")
    with postgres.cluster() as running:
        for name, cluster in (("SQLite", None), ("PostgreSQL", running)):
            with (
                tempfile.TemporaryDirectory() as folder,
                pair(Path(folder), **postgres.settings(cluster)) as both,
            ):
                seen = seen_at_once(*both, rounds)
                shares = [(seen[write], rounds) for write in writes]
                shares.append(kept_through_a_kill(*both, 200)[::-1])
                shares.append((recovered(cluster, *both), 2) if cluster else (0, 0))
                cells = (f"{part:,} of {whole:,}" if whole else None for part, whole in shares)
                table.row(name, *cells, met=all(part == whole for part, whole in shares))
    return table.missed
