"""Delete faces, people and a gallery, and search the data folder for their bytes."""

import json
import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import numpy as np

from benchmarks import datasets
from benchmarks.safety.findings import Finding, none, own_face, settle, some
from benchmarks.server import Gallery, Server

Trace = tuple[str, int]
"""What a piece is part of, and the number of the person."""

_OF_FACES = ("crop", "embedding", "pixels")
_PIECE = 16  # bytes
_VALUES = """
    SELECT 'crop', substr(image, 100) FROM crops WHERE face_id = :id
    UNION ALL SELECT iif(extractor LIKE 'pixels%', 'pixels', 'embedding'), data
        FROM features WHERE face_id = :id
    UNION ALL SELECT 'label', label FROM people WHERE id = :person_id
    UNION ALL SELECT 'label', label_key FROM people WHERE id = :person_id
    UNION ALL SELECT 'metadata', json_extract(metadata, '$.note') FROM people WHERE id = :person_id
"""


def found_in(stored: bytes, pieces: dict[bytes, Trace]) -> set[Trace]:
    """A search for thousands of pieces at once, by their first eight bytes."""
    starts = np.sort(np.frombuffer(b"".join(piece[:8] for piece in pieces), np.uint64))
    found = set()
    for shift in range(8):
        words = np.frombuffer(stored, np.uint64, (len(stored) - shift) // 8, shift)
        nearest = starts[np.minimum(np.searchsorted(starts, words), len(starts) - 1)]
        for at in (8 * np.flatnonzero(nearest == words) + shift).tolist():
            found.add(pieces.get(stored[at : at + _PIECE]))
    return found - {None}


def _pieces(server: Server, faces: list[dict]) -> dict[bytes, Trace]:
    """Cut from all along each value, since a page's end can split one and a leftover be a part."""
    pieces = {}
    with closing(sqlite3.connect(server.data_dir / "facespace.db")) as database:
        for number, face in enumerate(faces):
            for kind, value in database.execute(_VALUES, face):
                data = value if isinstance(value, bytes) else value.encode()
                for at in range(0, len(data) - _PIECE + 1, 128):
                    pieces[data[at : at + _PIECE]] = kind, number
    return pieces


def _enrol(gallery: Gallery, number: int) -> dict:
    rng = random.Random(number)
    label, note = (rng.randbytes(rng.randrange(8, most)).hex().upper() for most in (20, 300))
    return gallery.enrol(label, own_face(number), metadata=json.dumps({"note": note}))


def run(folder: Path, people: int = 3000) -> list[Finding]:
    """The active model is a kernel method's, whose arrays hold each face's pixels as they are."""
    findings = []

    def search(after: str, deleted: set[Trace]) -> None:
        settle(gallery)
        found = found_in(server.stored_bytes(), pieces)
        findings.append(some(f"Values deleted {after}", len(deleted)))
        findings.append(none("Of those, found in the files", len(found & deleted)))
        findings.append(none("Of the others, not found", len(everything - deleted - found)))

    with Server(folder, weights_dir=datasets.weights(), job_lease_seconds=2) as server:
        gallery = server.new_gallery()
        with ThreadPoolExecutor(4) as pool:
            faces = list(pool.map(lambda number: _enrol(gallery, number), range(people)))
        gallery.train(method="pca", features="embedding")
        gallery.train(method="kpca", crop=[24, 30], components=10)
        pieces = _pieces(server, faces)
        everything = set(pieces.values())
        order = random.Random(0).sample(range(people), people)
        by_face, by_person = order[: people // 5], order[people // 5 : -people // 5]

        for number in by_face:
            gallery.call("DELETE", f"/faces/{faces[number]['id']}").raise_for_status()
        deleted = {(kind, number) for number in by_face for kind in _OF_FACES}
        search("with their faces", deleted)

        for number in by_person:
            gallery.call("DELETE", f"/people/{faces[number]['person_id']}").raise_for_status()
        server.stop(kill=True)
        server.start()
        gone = set(by_person)
        deleted |= {trace for trace in everything if trace[1] in gone}
        search("with their people too, and a kill just after", deleted)

        gallery.call("DELETE").raise_for_status()
        gallery = Gallery(server)
        search("with the gallery too", everything)
    return findings
