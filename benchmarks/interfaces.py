"""Time the command line and the console, on a small and a large gallery."""

import time
from collections.abc import Callable
from itertools import islice

from playwright.sync_api import Browser

from benchmarks import datasets
from benchmarks.console import Console, chromium
from benchmarks.server import Gallery, Server, temporary_server
from benchmarks.timing import milliseconds, seconds

SIZES = (100, 10_000)


def command(server: Server, *arguments: object, status: int = 0) -> float:
    start = time.perf_counter()
    result = server.run(*arguments)
    if result.returncode > status:
        raise RuntimeError(result.stderr or result.stdout)
    return time.perf_counter() - start


def importing(server: Server, name: str, people: datasets.People, *options: str) -> None:
    """Against a loop that posts the same photos one by one. Some of LFW's are refused."""
    photos = [(label, photo) for label, own in people.items() for photo in own]
    gallery = server.new_gallery()
    loop = seconds(lambda: [gallery.send("/enroll", photo, label=label) for label, photo in photos])
    folder = datasets.folder(name)
    taken = command(server, "import", folder, "-g", server.new_gallery().name, *options, status=1)
    print(
        f"| {name} | {len(photos):,} | {taken:.1f} | {loop:.1f} | {loop / taken:.1f} |", flush=True
    )


def crowd(server: Server, size: int) -> Gallery:
    """One photo each. LFW has too few people, so its faces repeat under further labels."""
    faces = [photo for own in datasets.clicked("lfw").values() for photo in own]
    gallery = server.new_gallery()
    for number, photo in enumerate(islice(faces * 4, size)):
        gallery.enrol(f"Person {number}", photo)
    gallery.train(method="pca", components=50)
    return gallery


def views(browser: Browser, gallery: Gallery) -> dict[str, float]:
    """From a change of address or a key press until the result is on the page."""
    with browser.new_page() as page:
        console = Console(page, gallery).sign_in("enrol")

        def opening(place: str, *ready: str) -> Callable[[object], None]:
            def go(_: object) -> None:
                console.open("Enrol")
                page.goto(f"{console.address}/{place}")
                for selector in ready:
                    page.wait_for_function("s => document.querySelector(s)", arg=selector)

            return go

        def search(number: int) -> None:
            page.get_by_role("searchbox").fill(f"person {number}")
            page.wait_for_function(
                "s => document.querySelector(s)", arg=f"li:first-child [title='Person {number}']"
            )

        model = f"models/{gallery.get()['active_model_id']}"
        times = {
            "console: a model's three pictures": milliseconds(
                opening(model, ".basis", ".map svg", ".histogram svg"), range(5)
            )
        }
        times["console: people, to the first thumbnail"] = milliseconds(
            opening("people", ".portrait img"), range(9)
        )
        times["console: search, with its 180 ms pause"] = milliseconds(search, range(91, 100))
        return times


def commands(gallery: Gallery) -> dict[str, float]:
    server, archive = gallery.server, f"{gallery.name}.zip"
    (server.folder / "probe.jpg").write_bytes(datasets.everyday("tuning").popitem()[1][0].data)
    calls = {
        "identify": ("probe.jpg", "--eyes", "103,113,147,113", "-g", gallery.name),
        "people": ("-g", gallery.name),
        "export": (archive, "-g", gallery.name),
        "restore": (archive, "-g", server.new_gallery().name),
    }
    return {f"`{name}`": 1000 * command(server, name, *rest) for name, rest in calls.items()}


def main() -> None:
    print("| Folder | Photos | `import`, s | Loop, s | Speed-up |\n| --- | --- | --- | --- | --- |")
    with temporary_server(weights_dir=datasets.weights()) as server:
        importing(server, "orl", datasets.cropped("orl"), "--cropped")
        importing(server, "lfw/known", datasets.everyday("known"), "--select", "center")
    with temporary_server() as server, chromium() as browser:
        galleries = (crowd(server, size) for size in SIZES)
        small, large = (views(browser, gallery) | commands(gallery) for gallery in galleries)
    print(f"\n| Step | {SIZES[0]:,} people, ms | {SIZES[1]:,} people, ms | Ratio |")
    print("| --- | --- | --- | --- |")
    for step, first in small.items():
        print(f"| {step} | {first:,.0f} | {large[step]:,.0f} | {large[step] / first:.1f} |")


if __name__ == "__main__":
    datasets.run(main)
