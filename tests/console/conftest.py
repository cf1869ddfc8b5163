import pytest
from playwright.sync_api import expect

from benchmarks.console import Console

expect.set_options(timeout=60_000)


@pytest.fixture
def visit(browser):
    """Signs in to a gallery. The page may raise no error and call no other host."""
    faults, pages = [], []

    def signed_in(gallery, section="", **options):
        page = browser.new_page(**options)
        pages.append(page)
        own = (gallery.server.url, "data:", "blob:")
        page.on("request", lambda call: call.url.startswith(own) or faults.append(call.url))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Content Security" in line.text and faults.append(line))
        page.on("response", lambda reply: reply.status >= 500 and faults.append(reply))
        return Console(page, gallery).sign_in(section)

    yield signed_in
    for page in pages:
        page.close()
    assert faults == []
