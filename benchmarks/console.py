"""Work the console in a browser, by the names that its user sees."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from playwright.sync_api import Browser, Locator, Page, sync_playwright

from benchmarks.datasets import MissingDataError
from benchmarks.server import Gallery


@contextmanager
def chromium() -> Iterator[Browser]:
    """Headless, with a made-up webcam."""
    if not (path := shutil.which("chromium") or shutil.which("google-chrome")):
        raise MissingDataError("Neither chromium nor google-chrome is on PATH")
    webcam = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=webcam)


class Console:
    def __init__(self, page: Page, gallery: Gallery) -> None:
        self.page = page
        self.address = f"{gallery.server.url}/#/{gallery.name}"
        self._key = gallery.server.key
        page.set_default_timeout(60_000)

    def sign_in(self, section: str = "") -> Self:
        self.page.goto(f"{self.address}/{section}".rstrip("/"))
        self.field("Admin key").fill(self._key)
        self.button("Sign in").click()
        self.page.get_by_role("navigation").wait_for()
        return self

    def open(self, section: str) -> None:
        self.page.get_by_role("navigation").get_by_role("link", name=section).click()
        self.page.get_by_role("heading", name=section, exact=True).wait_for()

    def button(self, name: str) -> Locator:
        """In the dialog, if one is open."""
        within = self.page.locator("dialog, body:not(:has(dialog))")
        return within.get_by_role("button", name=name, exact=True)

    def field(self, name: str) -> Locator:
        return self.page.get_by_label(name, exact=True)

    def card(self, name: str) -> Locator:
        return self.page.get_by_role("region", name=name, exact=True)

    def choose(self, *files: bytes) -> None:
        with self.page.expect_file_chooser() as chooser:
            self.page.get_by_role("button", name="photo").filter(has_text="Choose").click()
        chooser.value.set_files(
            [{"name": f"{n}.jpg", "mimeType": "", "buffer": data} for n, data in enumerate(files)]
        )
