"""From a photo to a name."""

import re

import numpy as np
import pytest
from PIL import ExifTags, Image
from playwright.sync_api import expect

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from tests.helpers import STORED_AS, clicked, from_url, write_folder

pytestmark = pytest.mark.sqlite

SLY = "<img src=x onerror=\"document.title='run'\">"


def from_a_phone(photo, orientation):
    """Far larger than the screen, tilted, and stored on its side."""
    large = clicked(photo).turned(12, 18)
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = large.open().transpose(STORED_AS[orientation])
    return Photo(encode(stored, "JPEG", exif=exif), large.eyes), large.open().size


def click_eyes(console, photo, size):
    shown = console.page.get_by_alt_text("The photo")
    box = shown.bounding_box()
    assert box["width"] < size[0] / 3
    assert box["width"] / box["height"] == pytest.approx(size[0] / size[1], rel=0.01)
    for x, y in np.reshape(photo.eyes, (2, 2)) * box["width"] / size[0]:
        shown.click(position={"x": x, "y": y})


def pixels(photo):
    return np.asarray(photo.open().convert("L"), float)


def pair(left, right):
    image = Image.new("RGB", (900, 500), "grey")
    for x, photo in ((40, left), (500, right)):
        image.paste(photo.open().resize((330, 400)), (x, 50))
    return encode(image, "JPEG")


@pytest.mark.parametrize("kind", ["gallery", "album"], ids=["no weights", "weights"])
def test_two_clicks_enrol_train_identify_and_land_on_the_map(request, visit, orl, kind):
    gallery = request.getfixturevalue(kind)
    known = {"s5": orl["s5"][:4], SLY: orl["s6"][1:4], "s10": orl["s10"][:4]}
    gallery.enrol_all({label: [*map(clicked, photos)] for label, photos in known.items()})
    console = visit(gallery, "enrol")
    page = console.page

    photo, size = from_a_phone(orl["s6"][0], 6)
    console.choose(photo.data)
    expect(page.locator(".eye")).to_have_count(2 if kind == "album" else 0)
    click_eyes(console, photo, size)
    expect(console.button("Enrol")).to_be_enabled()
    expect(page.get_by_alt_text("After CLAHE")).to_be_visible()
    previewed = from_url(page.get_by_alt_text("Aligned crop").get_attribute("src"))
    console.field("Name").fill(SLY)
    console.button("Enrol").click()
    expect(page.get_by_text(f"Enrolled 1 photo of {SLY}.")).to_be_visible()
    face = gallery.get("/faces", label=SLY)["items"][3]
    assert gallery.call("GET", f"/faces/{face['id']}/image").content == previewed.data
    exact = from_url(gallery.send("/align", photo).json()["crop"])
    assert np.abs(pixels(previewed) - pixels(exact)).mean() < 3

    console.open("Models")
    console.button("Train a model").click()
    console.field("Method").select_option("lda_gsvd")
    console.button("Train").click()
    expect(page.get_by_text("Training is done: lda_gsvd on pixels.")).to_be_visible()

    page.get_by_role("link", name="Identify a photo").click()
    page.get_by_role("heading", name="Identify").wait_for()
    photo, size = from_a_phone(orl["s6"][7], 8)
    console.choose(photo.data)
    expect(console.card("Map")).to_have_count(1 if kind == "album" else 0)
    click_eyes(console, photo, size)
    expect(console.card("Answer").get_by_role("heading", level=2)).to_have_text(SLY)
    expect(page.locator(".box")).to_have_text(SLY)
    threshold = gallery.identify(photo)["threshold"]
    expect(console.card("Answer")).to_contain_text(f"Threshold {threshold:.3f}"[:-1])
    expect(console.card("Answer").locator("img")).to_have_count(9)

    chart = console.card("Map")
    expect(chart).to_contain_text("12 faces of 3 people. This is the whole projection.")
    expect(chart.get_by_role("listitem").first).to_contain_text(SLY)
    expect(chart.locator("circle")).to_have_count(12)
    probe, dots = chart.locator(".probe").bounding_box(), chart.locator("circle").all()
    places = [dot.bounding_box() for dot in dots]
    away = [np.hypot(place["x"] - probe["x"], place["y"] - probe["y"]) for place in places]
    dots[np.argmin(away)].dispatch_event("pointerenter")
    expect(chart.locator(".tip")).to_have_text(SLY)
    assert (page.locator("img[src=x]").count(), page.title()) == (0, "Identify · Facespace")


def test_a_detected_eye_is_dragged_or_moved_by_keys(visit, album, lfw):
    console = visit(album)
    page = console.page
    console.choose(lfw[0][0].data)
    expect(console.button("Enrol")).to_be_enabled()
    left, right = album.send("/align", lfw[0][0]).json()["eyes"]
    scale = 250 / page.get_by_alt_text("The photo").bounding_box()["width"]
    marker = page.locator(".eye").first.bounding_box()
    page.mouse.move(marker["x"] + 8, marker["y"] + 8)
    page.mouse.down()
    page.mouse.move(marker["x"] - 12, marker["y"] + 18, steps=3)
    page.mouse.up()
    page.locator(".eye").last.press("Shift+ArrowUp")
    console.field("Name").fill("Ada")
    with page.expect_response("**/enroll") as reply:
        console.button("Enrol").click()
    moved = np.array([left, right]) + scale * np.array([[-20, 10], [0, -20]])
    assert np.array(reply.value.json()["eyes"]) == pytest.approx(moved, abs=0.6)


def test_a_stranger_among_several_faces_is_enrolled_from_the_answer(visit, album, orl):
    console = visit(album)
    console.choose(pair(orl["s10"][0], orl["s5"][0]))
    expect(console.page.get_by_role("alert")).to_contain_text("several faces")
    boxes = console.page.locator("button.box")
    expect(boxes).to_have_count(2)
    max(boxes.all(), key=lambda box: box.bounding_box()["x"]).click()
    console.field("Name").fill("s5")
    console.button("Enrol").click()
    console.page.get_by_role("link", name="Identify a photo").click()
    console.page.get_by_role("heading", name="Identify").wait_for()

    console.choose(pair(orl["s5"][1], orl["s6"][1]))
    console.button("Stranger").click()
    console.field("Enrol this face as").fill("s6")
    console.button("Enrol").click()
    expect(console.button("s6")).to_be_visible()
    expect(console.button("s5")).to_be_visible()
    assert [album.identify(orl[label][2])["label"] for label in ("s5", "s6")] == ["s5", "s6"]

    console.choose(orl["s10"][0].data)
    console.button("Enrol").click()
    expect(console.card("Answer").get_by_role("heading", level=2)).to_contain_text("Unnamed")


@pytest.mark.parametrize("way", ["chosen", "dropped"])
def test_a_folder_leads_a_newcomer_to_a_first_answer(tmp_path, visit, gallery, orl, way):
    write_folder(tmp_path, {"s5": orl["s5"][:3], "s6": [*orl["s6"][:3], Photo(b"text")]})
    write_folder(tmp_path, {".hidden": orl["s10"][:1]})
    (tmp_path / "s5/Thumbs.db").write_text("No photo")
    console = visit(gallery)
    page = console.page
    console.field("Already cropped").check()
    if way == "chosen":
        page.locator("input[webkitdirectory]").set_input_files(tmp_path)
    else:
        data = {"items": [], "files": [str(tmp_path)], "dragOperationsMask": 1}
        mouse = page.context.new_cdp_session(page)
        for step in ("dragEnter", "dragOver", "drop"):
            mouse.send("Input.dispatchDragEvent", {"type": step, "x": 600, "y": 300, "data": data})
    expect(console.card("Waiting photos")).to_contain_text("7 photos waiting")
    console.field("Name for these 3 photos").fill("Ada")
    console.button("Enrol 6 photos").click()
    expect(page.get_by_text("Enrolled 6 photos of 2 people.")).to_be_visible()
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    assert {person["label"] for person in gallery.get("/people")["items"]} == {"Ada", "s6"}

    page.get_by_role("link", name="Train a model").click()
    console.button("Train now").click()
    page.get_by_role("link", name="Identify a photo").click()
    page.get_by_role("heading", name="Identify").wait_for()
    console.choose(orl["s5"][1].data)
    expect(console.card("Answer").get_by_role("heading", level=2)).to_have_text("Ada")


def test_heic_and_the_webcam_are_previewed_and_the_camera_is_let_go(visit, gallery):
    console = visit(gallery)
    page, photo = console.page, console.page.get_by_alt_text("The photo")
    console.choose((datasets.folder("formats") / "heic/hopper.heif").read_bytes())
    expect(photo).to_have_js_property("naturalWidth", 128)
    console.button("Remove").click()
    console.button("Webcam").click()
    track = page.locator("video").evaluate_handle("video => video.srcObject.getTracks()[0]")
    console.button("Take photo").click()
    expect(photo).to_have_js_property("naturalWidth", 1280)
    assert track.evaluate("track => track.readyState") == "ended"


def test_the_keyboard_alone_enrols_a_face(visit, gallery, orl):
    def tab_to(target, key="Tab"):
        for _ in range(20):
            if target.evaluate("node => node === document.activeElement"):
                return
            page.keyboard.press(key)
        pytest.fail(f"Tab never reaches {target}")

    console = visit(gallery)
    page = console.page
    with page.expect_file_chooser() as chooser:
        tab_to(console.button("Choose photos"))
        page.keyboard.press("Enter")
    chooser.value.set_files({"name": "a.pgm", "mimeType": "", "buffer": orl["s5"][0].data})
    tab_to(console.button("Place eyes by keyboard"), "Shift+Tab")
    for key in ("Enter", "Shift+ArrowLeft", "Tab", "Shift+ArrowRight"):
        page.keyboard.press(key)
    tab_to(console.field("Name"))
    expect(console.button("Enrol")).to_be_enabled()
    page.keyboard.type("Ada\n")
    expect(page.get_by_text(re.compile("Enrolled 1 photo"))).to_be_visible()
    assert [face["located"] for face in gallery.get("/faces", label="Ada")["items"]] == ["eyes"]
