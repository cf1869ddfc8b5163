"""Many clients at once: within the server's capacity for a long time, and beyond it."""

import asyncio
import random
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from statistics import median

import httpx

from benchmarks import datasets
from benchmarks.safety.findings import Finding, none, own_face, settle, some
from benchmarks.server import Gallery, Server

_PIXEL_MODELS = [{"method": name, "crop": [24, 30]} for name in ("pca", "kpca", "2dpca")]
_FOUNDERS, _MOST_VISITORS = 4, 100


class _Crowd:
    """Person n has the label n and a photo that is theirs alone. No number comes twice."""

    def __init__(self, gallery: Gallery, specs: list[dict[str, object]]) -> None:
        self.gallery, self._specs, self._numbers = gallery, specs, count(_FOUNDERS)
        self._present: list[tuple[int, str]] = []
        self._deleted: list[int] = []
        gallery.enrol_all({str(n): [own_face(n), own_face(n, 1)] for n in range(_FOUNDERS)})
        gallery.train(**specs[0])

    def client(self, seed: int, seconds: float) -> Counter[object]:
        rng, tally, end = random.Random(seed), Counter[object](), time.monotonic() + seconds
        calls = [self._identify, self._enrol, self._delete, self._train]
        while time.monotonic() < end or not tally["after"]:
            weights = [50, 25, 50 * len(self._present) / _MOST_VISITORS + 10, 1]
            if reply := rng.choices(calls, weights)[0](rng, tally):
                tally[reply.status_code] += 1
        return tally

    def _enrol(self, rng: random.Random, tally: Counter[object]) -> httpx.Response:
        number = next(self._numbers)
        reply = self.gallery.send("/enroll", own_face(number), label=number)
        if reply.is_success:
            self._present.append((number, reply.json()["person_id"]))
        return reply

    def _delete(self, rng: random.Random, tally: Counter[object]) -> httpx.Response | None:
        try:
            number, person = self._present.pop(0)
        except IndexError:
            return None
        reply = self.gallery.call("DELETE", f"/people/{person}")
        if reply.is_success:
            self._deleted.append(number)
            tally["after"] += 1
            tally[self._ask(number, tally).status_code] += 1
        return reply

    def _identify(self, rng: random.Random, tally: Counter[object]) -> httpx.Response:
        recent = [0, *(number for number, _ in self._present[-20:]), *self._deleted[-20:]]
        return self._ask(rng.choice(recent), tally)

    def _ask(self, number: int, tally: Counter[object]) -> httpx.Response:
        gone = set(self._deleted)
        reply = self.gallery.send("/identify", own_face(number))
        if reply.is_success:
            [face] = reply.json()["faces"]
            tally["ghosts"] += any(int(each["label"]) in gone for each in face["candidates"])
            tally["of the deleted"] += number in gone
            tally["named"] += face["label"] == str(number)
        return reply

    def _train(self, rng: random.Random, tally: Counter[object]) -> httpx.Response:
        body = {**rng.choice(self._specs), "wait": rng.choice([0, 2])}
        reply = self.gallery.call("POST", "/train", json=body)
        tally["trainings"] += reply.is_success
        return reply


def soak(
    folder: Path, seconds: float = 600, clients: int = 32, workers: int = 2, **database: str
) -> list[Finding]:
    """With two workers, a deletion must also reach the memory of the one that did not make it."""
    specs = [*_PIXEL_MODELS, {"method": "pca", "features": "embedding"}]
    with Server(folder, workers, weights_dir=datasets.weights(), **database) as server:
        crowd = _Crowd(Gallery(server), specs)
        with ThreadPoolExecutor(clients) as pool:
            tally = sum(pool.map(crowd.client, range(clients), [seconds] * clients), Counter())
        settle(crowd.gallery)
    statuses = {status: n for status, n in tally.items() if isinstance(status, int)}
    return [
        Finding("Clients, seconds", f"{clients}, {seconds}"),
        Finding("Replies by status", dict(sorted(statuses.items()))),
        Finding("Trainings", tally["trainings"]),
        some("Deletions", tally["after"]),
        some("Enrolled people named", tally["named"]),
        some("Probes with the very photo of a deleted person", tally["of the deleted"]),
        none("Answers with a deleted person, even as a candidate", tally["ghosts"]),
        none("Replies with a 5xx", sum(n for status, n in statuses.items() if status >= 500)),
        none("Exceptions in the log", len(server.faults())),
    ]


async def _burst(request: httpx.Request, clients: int) -> list[tuple[bytes, float]]:
    """Each reply with its seconds. Bare sockets leave the cores to the server."""
    head = [f"POST {request.url.path} HTTP/1.1", "Connection: close"]
    head += [f"{name}: {value}" for name, value in request.headers.items() if name != "connection"]
    message = "\r\n".join([*head, "", ""]).encode() + request.read()

    async def ask() -> tuple[bytes, float]:
        start = time.perf_counter()
        reader, writer = await asyncio.open_connection(request.url.host, request.url.port)
        writer.write(message)
        reply = await reader.readuntil(b"\r\n\r\n")
        writer.close()
        return reply, time.perf_counter() - start

    return await asyncio.gather(*(ask() for _ in range(clients)))


def overload(folder: Path, clients: int = 300, **settings: object) -> list[Finding]:
    with Server(folder, weights_dir=datasets.weights(), **settings) as server:
        gallery = Gallery(server)
        gallery.enrol("Ada", own_face(0))
        files = {"image": own_face(0).data}
        request = server.client.build_request("POST", f"{gallery.path}/identify", files=files)
        replies = asyncio.run(_burst(request, clients))
        recovered = gallery.identify(own_face(0))["label"] == "Ada"
    served = [seconds for reply, seconds in replies if b" 200 OK" in reply]
    refused = [s for reply, s in replies if b" 503 " in reply and b"retry-after" in reply] or [0]
    return [
        Finding("Requests at once", clients),
        some("Served", len(served)),
        some("Refused with a 503 and Retry-After", sum(map(bool, refused))),
        none("Answered otherwise", clients - len(served) - sum(map(bool, refused))),
        Finding("Median refusal, s", median(refused)),
        Finding("Slowest refusal, s", max(refused), max(refused) < 1, timed=True),
        Finding("Slowest answer, s", max(served, default=None)),
        Finding("The next request is served", recovered, recovered),
    ]
