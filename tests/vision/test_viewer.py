"""The sample files of every format, against what a browser shows of them."""

import base64
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from benchmarks import datasets
from benchmarks.datasets import Photo

pytestmark = pytest.mark.sqlite

# Recognition uses a file's own values, so gamma and colour profiles are left out here too.
DRAW = """async (text) => {
    const file = new Blob([Uint8Array.from(atob(text), letter => letter.charCodeAt(0))]);
    const image = await createImageBitmap(file, {colorSpaceConversion: "none"});
    const canvas = document.createElement("canvas");
    [canvas.width, canvas.height] = [image.width, image.height];
    const context = canvas.getContext("2d");
    context.fillStyle = "white";
    context.fillRect(0, 0, image.width, image.height);
    context.drawImage(image, 0, 0);
    return canvas.toDataURL().split(",")[1];
}"""


def test_the_stored_crop_is_what_a_browser_shows(browser, gallery):
    def small(image):
        return np.asarray(image.convert("RGB").resize((32, 32), Image.Resampling.BOX), int)

    paths = [p for p in datasets.folder("formats").glob("*/*") if "LICENSE" not in p.name]
    upright = datasets.folder("formats") / "webp/hopper.webp"
    differing = {}
    with browser.new_page() as page:
        for path in paths:
            # Chromium reads no HEIC and ignores a WebP's orientation, but these have a twin.
            twin = upright if path.match("webp/hopper*") or path.match("hopper.heif") else path
            if twin.parent.name == "heic":
                continue
            text = page.evaluate(DRAW, base64.b64encode(twin.read_bytes()).decode())
            shown = Image.open(BytesIO(base64.b64decode(text)))
            reply = gallery.send("/enroll", Photo(path.read_bytes()), label=path.name).json()
            if min(shown.size) < 8:
                assert reply["code"] == "image_too_small"
                continue
            assert (reply["box"]["width"], reply["box"]["height"]) == shown.size
            stored = Photo(gallery.call("GET", f"/faces/{reply['id']}/image").content).open()
            if (difference := np.abs(small(stored) - small(shown)).mean()) > 3:
                differing[path.name] = difference
    assert differing == {}
    assert gallery.get()["faces"] > 150
