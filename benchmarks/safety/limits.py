"""Send what is past each limit, and the largest photos within them, to a server short of memory."""

import base64
import json
import struct
import time
import zlib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import httpx
import pillow_heif
from PIL import ExifTags, Image

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.safety.findings import Finding, none, own_face, with_own_mounts
from benchmarks.server import Gallery, Server

CAP = 1_000_000_000
_LARGE = (8000, 6000)

Case = tuple[str, str, dict[str, Any], str]
"""What it is, the path, the request's options, and the code of its refusal."""


def _blank_png(width: int, height: int) -> bytes:
    """One bit a pixel, so that making it takes little."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 1, 0, 0, 0, 0))
    rows = zlib.compress(bytes((1 + (width + 7) // 8) * height), 1)
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", rows) + chunk(b"IEND", b"")


def _claiming(file_format: str, width: int, height: int, **options: object) -> bytes:
    """A small file whose headers give another size."""
    own = (77, 55)
    data = encode(Image.new("RGB", own), file_format, **options)
    layout, order = (">HH", -1) if file_format == "JPEG" else ("<HH", 1)
    sizes = (struct.pack(layout, *size[::order]) for size in (own, (width, height)))
    return data.replace(*sizes)


def _crowd(columns: int, rows: int) -> bytes:
    face, canvas = own_face(0).open().resize((46, 56)), Image.new("L", (50 * columns, 60 * rows))
    for place in range(columns * rows):
        canvas.paste(face, (50 * (place % columns), 60 * (place // columns)))
    return encode(canvas, "JPEG", quality=90)


def _past_the_limits() -> Iterator[Case]:
    def image(what: str, data: bytes, code: str = "image_too_large") -> Case:
        return what, "/identify", {"files": {"image": data}}, code

    def fields(what: str, code: str, **values: object) -> Case:
        body = {"image": face, "cropped": True, "label": "Ada", **values}
        return what, "/enroll", {"content": json.dumps(body, ensure_ascii=False).encode()}, code

    face, too_long = base64.b64encode(own_face(0).data).decode(), "body_too_large"
    yield "A body of 100 MB", "/identify", {"content": bytes(10**8)}, too_long
    in_chunks = (bytes(10**6) for _ in range(100))
    yield "The same with no length", "/identify", {"content": in_chunks}, too_long
    yield image("A file of 51 MB", bytes(51 * 10**6))
    yield fields("The same as base64", "image_too_large", image="A" * 68 * 10**6)
    yield image("A PNG of 121 megapixels", _blank_png(11_000, 11_000))
    yield image("A JPEG of 4,200 megapixels", _claiming("JPEG", 65_000, 65_000))
    yield image("A GIF of 4,200 megapixels", _claiming("GIF", 65_000, 65_000, disposal=2))
    yield image("A GIF of 225 megapixels", _claiming("GIF", 15_000, 15_000, disposal=2))
    yield image("A WebP of 268 megapixels", _claiming("WEBP", 16_383, 16_383))
    yield image("A PNG too costly to decode", _blank_png(10_900, 10_900))
    yield image("600 faces", _crowd(30, 20), "too_many_faces")
    yield "JSON 100,000 deep", "/train", {"content": b"[" * 10**5}, "malformed_body"
    lists = b'{"eyes": [' + b"[]," * 2 * 10**7 + b"0]}"
    yield "JSON of 20 million values", "/identify", {"content": lists}, too_long
    yield fields("Metadata 40 deep", "invalid_request", metadata='{"a":' * 40 + "0" + "}" * 40)
    yield fields("Metadata of 17 KB", "metadata_too_large", metadata={"a": "a" * 17_000})
    yield fields("A label of 201 characters", "invalid_label", label="a" * 201)
    yield fields("A label of 60 MB", too_long, label="\ufdfa" * 2 * 10**7)  # each unfolds to 18
    training = {"json": {"method": "wpca", "crop": [256, 256], "shifts": True, "wait": 0}}
    yield "A training past its budget", "/train", training, "training_too_large"


def _large_photos(formats: int | None) -> Iterator[tuple[str, bytes]]:
    """Of 48 megapixels, with one face. Each is made when it is asked for."""
    photo = Image.new("RGB", _LARGE, (90, 110, 130))
    photo.paste(own_face(0, 1).open().resize((920, 1120), Image.Resampling.BICUBIC), (3000, 2000))
    on_its_side = Image.Exif()
    on_its_side[ExifTags.Base.Orientation] = 6
    turned = photo.transpose(Image.Transpose.ROTATE_90)
    pillow_heif.register_heif_opener()
    makers = {
        "JPEG, turned": lambda: encode(turned, "JPEG", exif=on_its_side),
        "progressive JPEG": lambda: encode(photo, "JPEG", progressive=True),
        "PNG with alpha": lambda: encode(photo.convert("RGBA"), "PNG", compress_level=1),
        "HEIC": lambda: encode(photo, "HEIF", enc_params={"preset": "ultrafast"}),
        "AVIF": lambda: encode(photo, "AVIF", speed=10),
    }
    for name in list(makers)[:formats]:
        yield name, makers[name]()


def run(folder: Path, formats: int | None = None) -> list[Finding]:
    """The server reads the cap where a container states it, and a resource limit enforces it."""
    findings = []
    capped = with_own_mounts(
        f"ulimit -d {CAP // 1024} && "
        "mount -t tmpfs cap /sys/fs/cgroup && mkdir /sys/fs/cgroup/memory && "
        f"echo {CAP} | tee /sys/fs/cgroup/memory.max > /sys/fs/cgroup/memory/memory.limit_in_bytes"
    )
    with Server(folder, under=capped, weights_dir=datasets.weights(), threads=2) as server:
        gallery = Gallery(server)
        gallery.enrol_all({str(n): [own_face(n, i) for i in range(3)] for n in range(13)})
        for what, path, options, code in _past_the_limits():
            start = time.perf_counter()
            reply = gallery.call("POST", path, **options)
            seconds, given = time.perf_counter() - start, _outcome(reply)
            findings.append(Finding(what, given, given == code))
            findings.append(Finding("Refused in, s", seconds, seconds < 1, timed=True))
        for name, data in _large_photos(formats):
            with ThreadPoolExecutor(4) as pool:
                photos = [Photo(data, detect=True)] * 4
                replies = pool.map(lambda photo: gallery.send("/identify", photo), photos)
                outcomes = {*map(_outcome, replies)}
            what = f"48 megapixels as {name}, four at once"
            findings.append(Finding(what, ", ".join(outcomes), outcomes == {"named"}))
        peak = server.peak_memory()
    return [
        *findings,
        Finding("Peak memory, GB", peak / 1e9, peak < CAP),
        none("Exceptions in the log", len(server.faults())),
    ]


def _outcome(reply: httpx.Response) -> str:
    if not reply.is_success:
        return reply.json()["code"]
    if not reply.url.path.endswith("identify"):
        return "served"
    labels = [face["label"] for face in reply.json()["faces"]]
    return "named" if labels == ["0"] else "served"
