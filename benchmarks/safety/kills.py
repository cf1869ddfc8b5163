"""Kill the server amid enrolments, deletions and trainings, and compare what it kept."""

import random
import shutil
import sqlite3
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import httpx

from benchmarks.safety.findings import Finding, none, own_face, settle, some
from benchmarks.server import Gallery, Server

_KERNEL = {"method": "kpca", "crop": [24, 30]}
_FOUNDERS, _MOST_VISITORS = 4, 30


class _Ledger:
    """What the server has acknowledged.

    Deletions clean models away, so those that must last are trained in a gallery of their own.
    """

    def __init__(self, server: Server) -> None:
        self.busy, self.steady = Gallery(server), server.new_gallery()
        self.visitors: dict[str, tuple[str, str]] = {}  # the label and the face of each person
        self.deleted: dict[str, str] = {}
        self.models: list[str] = []
        self.tally = Counter[str]()
        self._numbers = count(_FOUNDERS)
        for gallery in (self.busy, self.steady):
            gallery.enrol_all({str(n): [own_face(n), own_face(n, 1)] for n in range(_FOUNDERS)})
            gallery.train(**_KERNEL)

    def enrol(self) -> None:
        while len(self.visitors) > _MOST_VISITORS:
            self.busy.get()
        number = next(self._numbers)
        face = self.busy.enrol(f"Visitor <{number}>", own_face(number))
        self.visitors[face["person_id"]] = face["label"], face["id"]
        self.tally["enrolments"] += 1

    def delete(self) -> None:
        while len(self.visitors) < _FOUNDERS:
            self.busy.get()
        person = next(iter(self.visitors.copy()))
        label, _ = self.visitors.pop(person)  # from here on, either outcome is right
        self.busy.call("DELETE", f"/people/{person}").raise_for_status()
        self.deleted[person] = label
        self.tally["deletions"] += 1

    def train(self) -> None:
        self.models.append(self.steady.train(**_KERNEL)["id"])
        self.tally["trainings"] += 1
        self.busy.call("POST", "/train", json={**_KERNEL, "wait": 5})

    def audit(self) -> None:
        tally, server = self.tally, self.busy.server
        for gallery in (self.busy, self.steady):
            settle(gallery)
            # A restore loads every array of every model, and runs a probe through each.
            archive = gallery.call("GET", "/export").content
            restored = Gallery(server, "copy").call("POST", "/restore", content=archive)
            Gallery(server, "copy").call("DELETE")
            answer = gallery.send("/identify", own_face(0))
            whole = restored.is_success and answer.is_success
            tally["broken"] += not (whole and answer.json()["faces"][0]["label"] == "0")
        faces = {face["id"]: face for face in self.busy.all("/faces")}
        people = {person["id"]: person for person in self.busy.all("/people")}
        models = self.steady.all("/models")
        ready = {model["id"] for model in models if model["status"] == "ready"}
        tally["lost"] += sum(faces.get(f, {}).get("label") != n for n, f in self.visitors.values())
        tally["lost"] += len(self.deleted.keys() & people) + len({*self.models} - ready)
        tally["faceless"] += sum(not person["face_count"] for person in people.values())
        stored = server.stored_bytes()
        tally["traces"] += sum(label.encode() in stored for label in self.deleted.values())

        # What was cut off but stored takes its turn at being deleted, so the galleries stay small.
        self.deleted, self.models = {}, []
        for face in faces.values():
            if face["label"].startswith("Visitor"):
                self.visitors[face["person_id"]] = face["label"], face["id"]
        for model in models:
            if not model["builtin"] and not model["active"]:
                self.steady.call("DELETE", f"/models/{model['id']}")

    def inspect(self, folder: Path) -> None:
        """On a copy, so that recovering the files is left to the server."""
        copy = shutil.copytree(self.busy.server.data_dir, folder / "copy")
        with closing(sqlite3.connect(copy / "facespace.db")) as database:
            sound = database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            orphans = database.execute("PRAGMA foreign_key_check").fetchall()
            running = database.execute("SELECT DISTINCT kind FROM jobs WHERE leased_until")
            self.tally.update(kind for (kind,) in running)
        self.tally["damaged"] += not sound or bool(orphans)
        shutil.rmtree(copy)


def _until_cut_off(work: Callable[[], None]) -> None:
    with suppress(httpx.TransportError):
        while True:
            work()


def run(folder: Path, kills: int = 200) -> list[Finding]:
    rng = random.Random(0)
    with Server(folder, job_lease_seconds=2) as server, ThreadPoolExecutor(4) as pool:
        ledger = _Ledger(server)
        for _ in range(kills):
            works = (ledger.enrol, ledger.enrol, ledger.delete, ledger.train)
            clients = [pool.submit(_until_cut_off, work) for work in works]
            while not ledger.deleted and not any(client.done() for client in clients):
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.8))
            server.process.kill()
            for client in clients:
                client.result()
            server.stop()
            ledger.inspect(folder)
            server.start()
            ledger.audit()
    tally = ledger.tally
    return [
        Finding("Kills", kills),
        Finding("Kills during a training", tally["train"]),
        Finding("Kills during the cleaning of a model", tally["clean"]),
        some("Enrolments acknowledged", tally["enrolments"]),
        some("Deletions acknowledged", tally["deletions"]),
        Finding("Trainings acknowledged", tally["trainings"]),
        none("Acknowledged writes lost", tally["lost"]),
        none("People stored without their face", tally["faceless"]),
        none("Galleries with a model that is not whole", tally["broken"]),
        none("Damaged database files", tally["damaged"]),
        none("Deleted labels left in the files", tally["traces"]),
        none("Exceptions in the log", len(server.faults())),
    ]
