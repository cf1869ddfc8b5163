"""Photos as people send them: any format, any way up, with faces of any size."""

import base64
import math
import random
import subprocess
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image

import facespace.vision.decode  # noqa: F401  (lets Pillow write HEIF)
from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.everyday import enrolled, in_parallel
from benchmarks.scenes import crowd, scene, shot
from benchmarks.server import Gallery, Server
from tests.helpers import STORED_AS, assert_problem, centre

pytestmark = pytest.mark.sqlite

FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "GIF", "BMP", "TIFF"]
FACE = (130, 330)


@pytest.fixture(scope="module")
def known(neural_server, lfw):
    return enrolled(neural_server, {str(i): photos[:3] for i, photos in enumerate(lfw[:40])})


@pytest.fixture(scope="module")
def portrait(lfw):
    """The face is off centre both ways, so that a turn or a flip would move it."""
    return scene((360, 480), [(lfw[0][4], 110, FACE)])


def assert_found(gallery, data, place=FACE, label="0", within=20, **fields):
    [face] = gallery.send("/identify", Photo(data, detect=True, select=""), **fields).json()[
        "faces"
    ]
    assert face["label"] == label
    assert math.dist(centre(face), place) < within
    return face


def detect(server, photo, **fields):
    return server.client.post("/v1/detect", files={"image": photo.data}, data=fields)


@pytest.mark.parametrize(
    ("file_format", "mode"),
    [
        *[(name, "RGB") for name in [*FORMATS, "PPM"]],
        *[(name, "L") for name in [*FORMATS, "PPM"]],
        *[(name, "P") for name in ("PNG", "GIF", "BMP", "TIFF")],
        *[(name, "RGBA") for name in ("PNG", "WEBP", "HEIF", "AVIF", "TIFF")],
        *[(name, "I;16") for name in ("PNG", "TIFF", "PPM", "HEIF")],
        *[(name, "CMYK") for name in ("JPEG", "TIFF")],
        ("PNG", "LA"),
        ("TIFF", "I;16B"),
    ],
)
def test_every_format_gives_the_same_label(known, portrait, file_format, mode):
    if mode.startswith("I;16"):
        grey = np.asarray(portrait.convert("L"), np.uint16) * 257
        image = Image.fromarray(grey.astype(">u2" if mode.endswith("B") else "<u2"))
    else:
        image = portrait.convert(mode)
    if "A" in mode:
        image.paste(0, (220, 0, 360, 200))  # a transparent corner
    assert_found(known, encode(image, file_format))


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_every_orientation_gives_the_same_label(known, portrait, orientation, file_format):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    data = encode(portrait.transpose(STORED_AS[orientation]), file_format, exif=exif.tobytes())
    eyes = assert_found(known, data)["eyes"]
    assert known.identify(Photo(data, (*eyes[0], *eyes[1])))["label"] == "0"


def test_a_files_name_and_type_do_not_matter(known, portrait):
    heic = encode(portrait, "HEIF")
    text = base64.b64encode(heic).decode()
    for options in (
        {"files": {"image": ("photo.jpg", heic, "image/jpeg")}},
        {"files": {"image": ("notes.txt", heic, "text/plain")}},
        {"json": {"image": text}},
        {"json": {"image": f"data:image/png;base64,{text}"}},
    ):
        assert known.call("POST", "/identify", **options).json()["faces"][0]["label"] == "0"


@pytest.mark.parametrize("file_format", [*FORMATS, "PPM"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.95])
def test_a_file_that_is_cut_off_gets_a_clear_error(known, portrait, file_format, share):
    data = encode(portrait, file_format)
    response = known.send("/identify", Photo(data[: int(share * len(data))], detect=True))
    assert response.status_code == 422
    assert "cut off" in response.json()["detail"]


@pytest.mark.parametrize("degrees", [90, 180, 270])
@pytest.mark.parametrize("width", [100, 400])
def test_a_sideways_camera_needs_no_exif(known, lfw, degrees, width):
    place = {90: (400, 1320), 180: (1320, 680), 270: (680, 600)}[degrees]
    for i in range(5):
        frame = scene((1920, 1080), [(lfw[i][4], width, (600, 400))]).rotate(degrees, expand=True)
        assert_found(known, shot(frame).data, place, str(i), width / 4)


@pytest.mark.parametrize("degrees", [-40, -20, 20, 40])
def test_a_tilted_head_is_as_near_as_an_upright_one(known, lfw, degrees):
    losses = [
        known.identify(replace(photo, data=encode(tilted)))["distance"]
        - known.identify(photo)["distance"]
        for photo in (photos[4] for photos in lfw[:20])
        for tilted in [photo.open().rotate(degrees, Image.Resampling.BICUBIC)]
    ]
    assert np.percentile(losses, 90) < 0.06


@pytest.mark.parametrize("scale", [0.5, 1, 16])
def test_a_crop_with_no_margin_is_found_at_any_size(known, lfw, scale):
    named = 0
    for i in range(10):
        x, y, width, height = known.identify(lfw[i][4])["box"].values()
        size = round(scale * width), round(scale * height)
        tight = lfw[i][4].open().crop((x, y, x + width, y + height)).resize(size)
        face = known.identify(shot(tight))
        assert math.dist(centre(face), (size[0] / 2, size[1] / 2)) < size[0] / 5
        assert face["candidates"][0]["label"] == str(i)
        named += face["label"] == str(i)
    assert named >= 9  # one of these photos is near the threshold even with its margin


def test_a_huge_face_and_a_tiny_one_are_both_found_in_one_photo(known, lfw):
    placed = [(lfw[0][4], 1500, (1500, 1500)), (lfw[1][4], 80, (3500, 500))]
    found = known.send("/identify", shot(scene((4000, 3000), placed))).json()["faces"]
    assert [face["label"] for face in found] == ["0", "1"]
    assert [face["box"]["width"] for face in found] == pytest.approx([1500, 80], rel=0.2)


@pytest.mark.parametrize("degrees", [0, 90])
def test_forty_faces_of_forty_pixels_are_found_in_1080p(known, lfw, degrees):
    frame = scene((1920, 1080), crowd([photos[4] for photos in lfw[:40]]))
    found = known.send("/identify", shot(frame.rotate(degrees, expand=True))).json()["faces"]
    named = [face for face in found if face["label"]]
    assert len(found) >= 40
    assert len(named) >= 38
    for face in named:
        x, y = crowd(lfw)[int(face["label"])][2]
        assert math.dist(centre(face), (y, 1920 - x) if degrees else (x, y)) < 15


def test_min_face_size_goes_lower_and_higher(album, lfw):
    placed = [(lfw[0][0], 300, (500, 500)), (lfw[1][0], 24, (2700, 2240))]
    photo = shot(scene((4000, 3000), placed, backdrop=1))

    def count(**fields):
        return len(album.send("/identify", photo, **fields).json()["faces"])

    assert [count(), count(min_face_size=20), count(min_face_size=450)] == [1, 2, 0]
    album.call("PUT", json={"min_face_size": 20})
    assert [count(), count(min_face_size=100)] == [2, 1]


def test_detect_gives_boxes_and_landmarks_near_the_published_eyes(neural_server):
    errors = []
    for photo, *_ in list(datasets.clicked("lfw", "known").values())[:60]:
        reply = detect(neural_server, photo, select="center").json()
        [face] = reply["faces"]
        assert (reply["width"], reply["height"], face["landmarks"][:2]) == (250, 250, face["eyes"])
        assert 0.7 <= face["score"] <= 1
        eyes = photo.eyes[:2], photo.eyes[2:]
        errors.append(max(map(math.dist, eyes, face["eyes"], strict=True)) / math.dist(*eyes))
    assert np.median(errors) < 0.1
    assert max(errors) < 0.35


@pytest.mark.parametrize("size", [(1, 1), (2, 3000), (3000, 2), (7, 9), (20_000, 40)])
def test_an_image_of_any_shape_is_searched(neural_server, size):
    photo = Photo(encode(Image.effect_noise(size, 60)))
    for fields in ({}, {"min_face_size": "1"}, {"min_face_size": "100000"}):
        assert detect(neural_server, photo, **fields).json()["faces"] == []


def test_the_faces_in_one_image_are_limited(tmp_path, lfw):
    photo = shot(scene((1920, 1080), crowd([photos[0] for photos in lfw[:6]])))
    with Server(tmp_path, weights_dir=datasets.weights(), max_image_faces=5) as server:
        assert_problem(detect(server, photo), 413, "too_many_faces", "more than 5")


@pytest.mark.long
def test_memory_stays_level_over_thousands_of_sizes(tmp_path, lfw):
    def ask(seed):
        rng = random.Random(seed)
        size = rng.randrange(100, 700), rng.randrange(100, 500)
        photo = replace(shot(lfw[seed % 100][0].open().resize(size)), select="largest")
        reply = gallery.send("/identify", photo) if seed % 4 == 0 else detect(server, photo)
        reply.raise_for_status()

    def kilobytes_after(seeds):
        in_parallel(ask, seeds)
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(server.process.pid)]))

    with Server(tmp_path, weights_dir=datasets.weights()) as server:
        gallery = Gallery(server)
        gallery.enrol("0", lfw[0][0])
        warm = kilobytes_after(range(400))
        assert kilobytes_after(range(400, 2000)) < 1.1 * warm


@given(st.integers(8, 3000), st.integers(8, 40), st.booleans(), st.sampled_from(["L", "RGB"]))
def test_a_stated_face_of_any_shape_gets_an_answer(known, long, short, tall, mode):
    size = (short, long) if tall else (long, short)
    data = encode(Image.effect_noise(size, 60).convert(mode))
    for eyes in (None, (0, 0, *size)):
        assert known.identify(Photo(data, eyes))["reason"] == "low_quality"
