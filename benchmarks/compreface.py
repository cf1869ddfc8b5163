"""CompreFace's routes against our own: the same verdicts on LFW, and what each call costs."""

import argparse
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from statistics import mean, median, quantiles
from typing import Any, NamedTuple

import httpx

from benchmarks import datasets, everyday
from benchmarks.compreface_api import DOUBLE_TAKE_MIN_AREA, Api, accepted, area, name_of
from benchmarks.datasets import Photo
from benchmarks.protocol import Draw
from benchmarks.scale import filled
from benchmarks.scenes import scene, shot
from benchmarks.server import Gallery, Server, temporary_server
from benchmarks.timing import Call, Table, in_turns, seconds
from benchmarks.versus import HD, TWELVE_MEGAPIXELS, identifying, labelled

Pair = tuple[object, object]  # our own route's verdict, and that of CompreFace's


class Probed(NamedTuple):
    """A photo's names by each route, a face at a time, and the reply of CompreFace's."""

    truth: str
    photo: Photo
    own: list[str | None]
    adapted: list[str | None]
    faces: list[Any]


class Comparison:
    """Both routes probe the gallery that CompreFace's filled.

    Two galleries would not do, since each draws its own sample of people for its threshold.
    """

    def __init__(self, server: Server) -> None:
        self.own, self._spare = server.new_gallery(), server.new_gallery()
        self.api = Api(self.own)

    def enrol(self, face: tuple[str, Photo]) -> Pair:
        """The crop that each route stores, or None if it refuses the photo."""
        label, photo = face
        own = self._spare.send("/enroll", _whole(photo), label=label).json().get("id")
        adapted = self.api.send("faces", photo.data, subject=label).json().get("image_id")
        return _crop(self._spare, own), _crop(self.own, adapted)

    def probe(self, face: tuple[str, Photo]) -> Probed:
        label, photo = face
        own = self.own.send("/identify", _whole(photo)).raise_for_status().json()["faces"]
        faces = self.api.recognize(photo.data, det_prob_threshold=0.8)
        return Probed(label, photo, [f["label"] for f in own], list(map(name_of, faces)), faces)

    def verify(self, pair: tuple[Photo, Photo]) -> Pair:
        source, target = (photo.data for photo in pair)
        own = self.own.call("POST", "/verify", files={"image": target, "other": source})
        [result] = self.api.verify(source, target).raise_for_status().json()["result"]
        [match] = result["face_matches"]
        return own.raise_for_status().json()["match"], accepted(match["similarity"])


def _crop(gallery: Gallery, face_id: str | None) -> bytes | None:
    return gallery.call("GET", f"/faces/{face_id}/image").content if face_id else None


def _whole(photo: Photo) -> Photo:
    return replace(photo, select="")


def _pairs(single: list[Probed]) -> list[tuple[Photo, Photo]]:
    """Neighbours in the list that show one person, and as many random pairs."""
    same = [(a, b) for a, b in pairwise(single) if a.truth == b.truth]
    rng = random.Random(0)
    return [(a.photo, b.photo) for a, b in same + [rng.sample(single, 2) for _ in same]]


def verdicts(server: Server, split: Draw) -> int:
    both = Comparison(server)
    enrolments = everyday.in_parallel(both.enrol, labelled(split.enrolled))
    known = everyday.in_parallel(both.probe, split.known)
    strangers = everyday.in_parallel(both.probe, split.strangers)
    others = [each for each in known + strangers if len(each.own) != 1]
    known, strangers = ([p for p in part if len(p.own) == 1] for part in (known, strangers))
    rows: dict[str, list[Pair]] = {
        "Enrol": enrolments,
        "Known people, one face": [(p.own, p.adapted) for p in known],
        "Strangers, one face": [(p.own, p.adapted) for p in strangers],
        "Several faces or none": [(p.own, p.adapted) for p in others],
        "Verify a pair": everyday.in_parallel(both.verify, _pairs(known)),
    }
    table = Table("Photos", "Sent", "The same verdict", "Stored, named or matched")
    for title, pairs in rows.items():
        same = sum(own == adapted for own, adapted in pairs)
        yes = sum(any(v) if isinstance(v, list) else bool(v) for _, v in pairs)
        table.row(title, len(pairs), same, yes, met=same == len(pairs))
    right = [each.faces[0] for each in known if each.adapted == [each.truth]]
    scores = [face["subjects"][0]["similarity"] for face in right]
    print(
        f"\nNamed rightly: {len(right)}. Their median similarity is {median(scores):.3f}, "
        f"95% are above {quantiles(scores, n=20)[0]:.3f}, and "
        f"{mean(area(face) >= DOUBLE_TAKE_MIN_AREA for face in right):.1%} "
        "reach Double Take's min_area."
    )
    return table.missed


def _row(table: Table, title: str, adapted: Call, own: Call, inputs: list[Any]) -> None:
    theirs, ours = in_turns(adapted, own, inputs=inputs)
    table.row(title, theirs, ours, theirs / ours)


def _recognize(send: Callable[..., httpx.Response], photo: Photo) -> None:
    send("recognize", photo.data).raise_for_status()


def _image_times(table: Table, api: Api, photos: list[Photo]) -> None:
    def framed(size: tuple[int, int], count: int) -> list[Photo]:
        place = size[0] // 7, (size[0] // 2, size[1] // 2)
        return [shot(scene(size, [(photo, *place)]), grain=True) for photo in photos[:count]]

    sizes = {"250 pixels": photos[:60], "1080p": framed(HD, 20)}
    for size, probes in (sizes | {"12 megapixels": framed(TWELVE_MEGAPIXELS, 10)}).items():
        for form, send in (("form", api.send), ("base64", api.send_base64)):
            adapted = partial(_recognize, send)
            _row(table, f"Recognize, {size}, {form}", adapted, identifying(api.gallery), probes)


def times(faces: int) -> None:
    photos = [_whole(photo) for _, photo in labelled(datasets.everyday("strangers"))]
    with filled(faces, None) as (server, _), server:
        gallery = Gallery(server)
        api = Api(gallery)
        gallery.identify(photos[0])
        table = Table(f"{faces:,} faces", "ms", "Own route, ms", "Ratio")
        row = partial(_row, table)
        _image_times(table, api, photos)
        row(
            "Add an example",
            lambda n: api.add(f"a{n}", photos[n].data),
            lambda n: gallery.enrol(f"b{n}", photos[n]),
            [n for n in range(40) if gallery.send("/align", photos[n]).is_success],
        )
        ids = [each["id"] for each in gallery.get("/people", limit=10)["items"]]
        row(
            "Delete a subject",
            lambda n: api.call("DELETE", f"subjects/{faces // 5 - 1 - n}").raise_for_status(),
            lambda n: gallery.call("DELETE", f"/people/{ids[n]}").raise_for_status(),
            list(range(10)),
        )
        for which, page in (("first", 0), ("middle", faces // 40)):
            row(
                f"List examples, the {which} page",
                lambda page: api.call("GET", "faces", params={"page": page}).raise_for_status(),
                lambda _: gallery.get("/faces", limit=20),
                [page] * 9,
            )
        for title, method in (("List every subject", "GET"), ("Delete every subject", "DELETE")):
            taken = seconds(lambda m=method: api.call(m, "subjects").raise_for_status())
            table.row(title, 1000 * taken, None, None)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=("verdicts", "times"))
    parts, missed = parser.parse_args().parts or ("verdicts", "times"), 0
    if "verdicts" in parts:
        with temporary_server(weights_dir=datasets.weights()) as server:
            missed = verdicts(server, *everyday.lfw())
    if "times" in parts:
        for faces in (100, 100_000):
            times(faces)
    return min(missed, 1)


if __name__ == "__main__":
    datasets.run(main)
