"""Facespace against deepface and the bare networks, with 1,000 LFW photos enrolled in each."""

from dataclasses import replace

from benchmarks import datasets
from benchmarks.bare import Bare
from benchmarks.datasets import Photo
from benchmarks.peer import Deepface, deepface
from benchmarks.scenes import crowd, scene, shot
from benchmarks.server import Gallery, temporary_server
from benchmarks.timing import CLIENTS, CORES, Call, Table, in_turns, per_second

FACES = 1000
HD, TWELVE_MEGAPIXELS = (1920, 1080), (4000, 3000)


def labelled(people: datasets.People) -> list[tuple[str, Photo]]:
    return [(label, photo) for label, photos in people.items() for photo in photos]


def identifying(gallery: Gallery) -> Call:
    return lambda photo: gallery.send("/identify", photo).raise_for_status()


def enrolling(gallery: Gallery) -> Call:
    """A few of LFW's photos are refused."""

    def enrol(face: tuple[str, Photo]) -> None:
        if (reply := gallery.send("/enroll", face[1], label=face[0])).status_code != 422:
            reply.raise_for_status()

    return enrol


def rates(gallery: Gallery, peer: Deepface, probes: list[Photo]) -> int:
    table = Table(f"From {CLIENTS} clients", "A second", "Against", "A second", "Ratio", "Target")

    def row(title: str, other: str, target: int | None, ours: float, theirs: float) -> None:
        ratio = ours / theirs
        table.row(title, ours, other, theirs, ratio, target, met=ratio >= (target or 0))

    faces = labelled(datasets.everyday("known"))[:FACES]
    found = per_second(enrolling(gallery), lambda face: peer.enrol(*face), inputs=faces)
    row("enrol", "deepface", 4, *found)
    identify = identifying(gallery)
    calls = identify, lambda photo: identify(replace(photo, select="center")), peer.identify
    everyone, one, theirs, floor = per_second(*calls, Bare(1), inputs=probes)
    row("identify", "deepface", 6, everyone, theirs)
    row("identify with `select`", "deepface", 6, one, theirs)
    row("the bare pipeline, with no HTTP", "deepface", None, floor, theirs)

    pixels = gallery.server.new_gallery()
    clicked = [photo for _, photo in labelled(datasets.clicked("lfw"))]
    per_second(enrolling(pixels), inputs=[(str(i // 5), clicked[i]) for i in range(FACES)])
    pixels.train(method="rlda", activate=True)
    found = per_second(
        identifying(pixels),
        lambda photo: identify(Photo(photo.data, detect=True, select="")),
        inputs=clicked[-len(probes) :],
    )
    row("identify, `pixels` with `eyes`", "`embedding`", 5, *found)
    return table.missed


def times(gallery: Gallery, peer: Deepface, probes: list[Photo]) -> int:
    floors = "Bare, ms", f"Bare on {CORES} threads, ms"
    titles = "ms", "deepface, ms", "Times as fast", "Target", *floors, "Ratios"
    table = Table("One client", *titles, "deepface saw a face in")
    bare = Bare(1), Bare(CORES)

    def row(
        title: str,
        photos: list[Photo],
        target: int | None = None,
        calls: tuple[Call, Call] = (identifying(gallery), peer.identify),
        floors: tuple[Call, ...] = bare,
        most: float = float("inf"),
    ) -> None:
        own, other, seen = *calls, []
        ours, theirs, *least = in_turns(
            own, lambda photo: seen.append(other(photo)), *floors, inputs=photos, turn=5
        )
        over = " / ".join(f"{ours / each:.2f}" for each in least)
        met = theirs / ours >= (target or 0) and ours <= most * least[0]
        saw = f"{sum(seen)} of {len(seen)}"
        table.row(title, ours, theirs, theirs / ours, target, *least, over, saw, met=met)

    def scenes(size: tuple[int, int], width: int) -> list[Photo]:
        faces = [[(p, width, (size[0] // 2, size[1] // 2))] if width else [] for p in probes[:30]]
        return [shot(scene(size, each, i), grain=True) for i, each in enumerate(faces)]

    row("identify, 250 pixels", probes[:200], 4, most=1.3)
    row("identify, 1080p", scenes(HD, 300), 3)
    row("identify, 12 megapixels", scenes(TWELVE_MEGAPIXELS, 900), 4)
    row("identify, 1080p with no face", scenes(HD, 0))
    row("identify, 12 megapixels with no face", scenes(TWELVE_MEGAPIXELS, 0)[:10])
    row("identify, 12 megapixels with a face of 100 pixels", scenes(TWELVE_MEGAPIXELS, 100)[:10])
    row("identify, 1080p with 40 faces", [shot(scene(HD, crowd(probes[:40])))] * 3)

    def verify(photo: Photo) -> None:
        files = {"image": photo.data, "other": probes[0].data}
        gallery.call("POST", "/verify", files=files, data={"select": "center"}).raise_for_status()

    twice = tuple(lambda photo, one=one: (one(photo), one(probes[0])) for one in bare)
    calls = verify, lambda photo: peer.verify(photo, probes[0])
    row("verify two photos, 250 pixels", probes[1:51], None, calls, twice)
    enrol = enrolling(gallery)
    calls = lambda p: enrol(("New", replace(p, select="center"))), lambda p: peer.enrol("New", p)
    row("enrol, 250 pixels", probes[:50], None, calls)
    return table.missed


def run() -> int:
    strangers = labelled(datasets.everyday("strangers"))[:400]
    probes = [replace(photo, select="") for _, photo in strangers]
    with deepface() as peer, temporary_server(workers=None, weights_dir=datasets.weights()) as own:
        gallery = Gallery(own)
        return rates(gallery, peer, probes) + times(gallery, peer, probes)
