"""A pixel model's calls, against a health check in the same run."""

from PIL import Image

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.server import Server, temporary_server
from benchmarks.timing import Table, milliseconds
from benchmarks.versus import HD, TWELVE_MEGAPIXELS


def on_canvas(photo: Photo, width: int, height: int) -> Photo:
    """Enlarge a square photo to the canvas's height, with a sensor's noise over all of it."""
    scale = height / photo.open().height
    canvas = photo.open().convert("RGB").resize((width, height))
    canvas.paste(photo.open().resize((height, height)))
    noise = Image.effect_noise(canvas.size, 40).convert("RGB")
    data = encode(Image.blend(canvas, noise, 0.08), "JPEG", quality=90)
    return Photo(data, tuple(scale * each for each in photo.eyes or ()))


def calls(server: Server, count: int) -> dict[str, str]:
    """Enrol `count` LFW faces, any five under one label, and probe with others."""
    photos = [photo for own in datasets.clicked("lfw").values() for photo in own]
    faces = [(str(position // 5), photo) for position, photo in enumerate(photos[:count])]
    probes, gallery = photos[-200:], server.new_gallery()
    steps = {
        "enrol, 250 pixels": (lambda face: gallery.enrol(*face), faces),
        "train, `auto`": (lambda _: gallery.train(), [None]),
        "train, `rlda`": (lambda _: gallery.train(method="rlda"), [None]),
        "evaluate, `rlda`, 10 splits": (lambda _: gallery.evaluate(), [None]),
        "identify, 250 pixels": (gallery.identify, probes),
        "identify, 1080p": (gallery.identify, [on_canvas(p, *HD) for p in probes[:9]]),
        "identify, 12 megapixels": (
            gallery.identify,
            [on_canvas(p, *TWELVE_MEGAPIXELS) for p in probes[:9]],
        ),
        "verify": (lambda p: gallery.send("/verify", p, label="0").raise_for_status(), probes),
    }
    floor = milliseconds(server.client.get, ["/healthz"] * 300)
    times = {title: milliseconds(*step) for title, step in steps.items()}
    return {
        title: f"{taken:.1f} ({taken / floor:.0f}x)" if taken < 100 else f"{taken:,.0f}"
        for title, taken in times.items()
    }


def run() -> int:
    with temporary_server(workers=None) as server:
        small, large = (calls(server, count) for count in (100, 2500))
    table = Table("Pixel model", "100 faces", "2,500 faces")
    for title in small:
        table.row(title, small[title], large[title])
    return 0
