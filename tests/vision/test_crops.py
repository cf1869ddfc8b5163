import cmath
import math
import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw, ImageOps

from benchmarks import datasets
from benchmarks.datasets import encode
from facespace.vision.decode import Photo
from facespace.vision.locate import align_on_eyes, whole_image
from facespace.vision.pixels import PixelExtractor


def aligned(data, eyes):
    return align_on_eyes(Photo(data), eyes).crop


@given(st.floats(-80, 80), st.floats(20, 500), st.sampled_from(["PNG", "JPEG"]), st.booleans())
def test_the_eyes_land_on_their_places_at_any_angle_and_size(degrees, apart, file_format, swap):
    side = int(2.5 * apart) | 1
    half = cmath.rect(apart / 2, math.radians(degrees))
    centres = [side / 2 * (1 + 1j) + sign * half for sign in (-1, 1)]
    y, x = np.mgrid[:side, :side] + 0.5
    dots = sum(np.exp(-((abs(x + 1j * y - centre) / (apart / 12)) ** 2)) for centre in centres)
    data = encode(Image.fromarray((255 * dots).round().astype(np.uint8)), file_format, quality=98)
    eyes = tuple((centre.real, centre.imag) for centre in centres)

    crop = aligned(data, eyes[::-1] if swap else eyes)

    y, x = np.mgrid[: crop.image.height, : crop.image.width] + 0.5
    for eye in crop.eyes:
        mass = np.asarray(crop.image) * (np.hypot(x - eye[0], y - eye[1]) < 10)
        assert math.dist(eye, [np.average(axis, weights=mass) for axis in (x, y)]) < 0.2


@pytest.mark.parametrize("apart", [101, 233, 611])
@pytest.mark.parametrize("file_format", ["PNG", "JPEG"])
def test_detail_finer_than_the_crop_turns_grey_instead_of_aliasing(apart, file_format):
    side = 7 * apart
    stripes = np.tile(255 * (np.arange(side) % 2), (side, 1)).astype(np.uint8)
    eyes = (3 * apart, 3 * apart), (4 * apart, 3.3 * apart)
    crop = aligned(encode(Image.fromarray(stripes), file_format), eyes)
    assert np.asarray(crop.image).std() < 3


@given(st.integers(4, 300), st.integers(1, 300), st.lists(st.floats(0, 1), min_size=2, max_size=2))
def test_eyes_on_the_very_edge_give_a_crop(width, height, shares):
    eyes = (0, shares[0] * height), (width, shares[1] * height)
    crop = aligned(encode(Image.new("L", (width, height), 90), "JPEG"), eyes)
    assert crop.image.getextrema() == (90, 90)


def test_the_margin_places_the_eyes_in_the_features():
    image = Image.new("L", (400, 400))
    for x in (150, 250):
        ImageDraw.Draw(image).circle((x - 0.5, 199.5), 6, "white")
    crop = aligned(encode(image), ((150, 200), (250, 200)))
    pixels = PixelExtractor(100, 120, margin=0.2, clahe_clip=0).extract(crop)[:, :50]
    centre = [np.average(axis + 0.5, weights=pixels) for axis in np.mgrid[:120, :50]]
    assert centre == pytest.approx([0.45 * 120, 0.2 * 100], abs=0.5)


def test_clahe_raises_the_contrast_of_a_dim_face(orl):
    dim = orl["s5"][0].open().point(lambda value: value // 4)
    crop = whole_image(Photo(encode(dim))).crop
    plain, evened = (PixelExtractor(clahe_clip=clip).extract(crop) for clip in (0, 2))
    assert evened.std() > 1.5 * plain.std()


def test_sample_files_decode_at_the_size_that_a_viewer_shows():
    paths = [p for p in datasets.folder("formats").glob("*/*") if "LICENSE" not in p.name]
    assert len(paths) > 100
    for path in paths:
        photo = Photo(path.read_bytes())
        with Image.open(path) as image:
            assert photo.size == photo.decode(1)[0].size == ImageOps.exif_transpose(image).size


def test_an_avif_is_decoded_up_to_the_limit_on_pixels(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 301 * 203 // 2 + 1)  # as the service sets it
    data = encode(Image.new("RGB", (301, 203), "white"), "AVIF")
    with warnings.catch_warnings(action="ignore"):
        assert Photo(data).decode(1)[0].getpixel((300, 202)) == (255, 255, 255)
    assert Image.MAX_IMAGE_PIXELS == 301 * 203 // 2 + 1
