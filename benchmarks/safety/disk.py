"""Fill the server's disk, and then make room. The disk is a small file system of its own."""

from contextlib import suppress
from pathlib import Path

from benchmarks.safety.findings import Finding, none, own_face, settle, some, with_own_mounts
from benchmarks.server import Gallery, Server

_MODEL = {"method": "pca", "crop": [24, 30]}


def _fill(ballast: Path) -> None:
    with suppress(OSError), ballast.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(4096))


def run(folder: Path) -> list[Finding]:
    (folder / "data").mkdir()
    mount = with_own_mounts("mount -t tmpfs -o size=12m faces data")
    with Server(folder, under=mount, api_key="key", job_lease_seconds=2) as server:
        gallery = Gallery(server)
        ballast = Path(f"/proc/{server.process.pid}/cwd/data/ballast")
        stored = [gallery.enrol(str(n), own_face(n)) for n in range(8)]
        archive = gallery.call("GET", "/export").content
        gallery.train(**_MODEL)
        _fill(ballast)
        # The journal's own space lasts for some more writes.
        while (
            enrolled := gallery.send("/enroll", own_face(len(stored)), label=len(stored))
        ).is_success:
            stored.append(enrolled.json())
        refused = [
            enrolled,
            gallery.call("GET", "/export"),
            Gallery(server, "copy").call("POST", "/restore", content=archive),
        ]
        # These are small, and may still fit.
        trained = gallery.call("POST", "/train", json={**_MODEL, "wait": 0})
        deleted = gallery.call("DELETE", f"/people/{stored[-1]['person_id']}")
        refused += [reply for reply in (trained, deleted) if not reply.is_success]
        if deleted.is_success:
            stored.pop()
        answered = gallery.identify(own_face(0))["label"] == "0"

        ballast.unlink()
        stored.append(gallery.enrol("After", own_face(1000)))
        settle(gallery)
        gallery.train(**_MODEL)
        recovered = gallery.identify(own_face(1000))["label"] == "After"
        differing = {face["id"] for face in gallery.all("/faces")} ^ {f["id"] for f in stored}
    clear = [
        reply.status_code == 503
        and reply.json()["code"] == "storage_unavailable"
        and any(words in reply.json()["detail"] for words in ("disk is full", "No space left"))
        for reply in refused
    ]
    return [
        some("Calls refused with a 503 that names the full disk", sum(clear)),
        none("Calls refused in another way", clear.count(False)),
        Finding("Identify answers meanwhile", answered, answered),
        Finding("With room again, it enrols, trains and identifies", recovered, recovered),
        none("Faces lost, or stored though refused", len(differing)),
        none("Exceptions in the log", len(server.faults())),
    ]
