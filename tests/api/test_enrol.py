import base64
import json
from concurrent.futures import ThreadPoolExecutor
from io import BytesIO

import numpy as np
import pytest
from PIL import ExifTags, Image

import facespace.vision.decode  # noqa: F401  (lets Pillow write HEIF)
from benchmarks.datasets import Photo, encode
from tests.helpers import ORL_EYES, STORED_AS, assert_problem, clicked, contents


@pytest.fixture
def photo(orl):
    return orl["s5"][0]


def stored_crop(gallery, photo):
    response = gallery.call("GET", f"/faces/{gallery.enrol('Ada', photo)['id']}/image")
    image = Image.open(BytesIO(response.content))
    assert response.headers["content-type"] == image.get_format_mimetype()
    return image


def difference(one, other):
    return np.abs(np.asarray(one.convert("L"), int) - np.asarray(other.convert("L"))).mean()


def test_a_new_label_creates_the_person_and_a_repeat_returns_the_face(gallery, orl, photo):
    first = gallery.send("/enroll", photo, label="Ada")
    repeat = gallery.send("/enroll", Photo(encode(photo.open())), label="Ada")
    second = gallery.send("/enroll", orl["s5"][1], person_id=first.json()["person_id"])
    replies = [first, repeat, second]
    assert [each.status_code for each in replies] == [201, 200, 201]
    assert [each.json()["person_created"] for each in replies] == [True, False, False]
    assert first.json()["id"] == repeat.json()["id"] != second.json()["id"]
    assert [gallery.get()[key] for key in ("people", "faces", "revision")] == [1, 2, 2]


def test_simultaneous_retries_store_one_face(gallery, photo):
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda _: gallery.send("/enroll", photo, label="Ada"), range(16)))
    assert sorted(each.status_code for each in replies) == [200] * 15 + [201]


@pytest.mark.parametrize(
    "spell",
    [
        lambda data: base64.b64encode(data).decode(),
        lambda data: "data:image/png;base64," + base64.encodebytes(data).decode(),
        lambda data: base64.urlsafe_b64encode(data).decode().rstrip("="),
    ],
)
def test_json_gives_the_same_face_as_a_form(gallery, photo, spell):
    by_form = gallery.enrol("Ada", clicked(photo))
    body = {"image": spell(photo.data), "label": "Ada", "eyes": [ORL_EYES[2:], ORL_EYES[:2]]}
    assert gallery.call("POST", "/enroll", json=body).json()["id"] == by_form["id"]


@pytest.mark.parametrize("eyes", ["63,52,27,52", " 27, 52; 63.0, 52 ", "[[27,52],[63,52]]"])
def test_eyes_can_be_typed_in_several_ways(gallery, photo, eyes):
    usual = gallery.enrol("Ada", clicked(photo))
    assert gallery.enrol("Ada", clicked(photo), eyes=eyes)["id"] == usual["id"]
    assert usual["eyes"] == [[27, 52], [63, 52]]


def test_a_small_cropped_image_is_kept_losslessly(gallery, photo):
    assert difference(stored_crop(gallery, photo), photo.open()) == 0


@pytest.mark.parametrize("size", [(92, 112), (1840, 2240)])
@pytest.mark.parametrize("eyes", [None, ORL_EYES])
def test_the_stored_crop_is_bounded_and_carries_no_metadata(gallery, photo, size, eyes):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = "private"
    data = encode(photo.open().resize(size), "JPEG", exif=exif, comment="private")
    crop = stored_crop(gallery, Photo(data, eyes))
    assert max(crop.size) <= 256
    assert b"private" not in crop.fp.getvalue()


@pytest.mark.parametrize("orientation", STORED_AS)
@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.sqlite
def test_clicks_refer_to_the_photo_as_a_viewer_shows_it(gallery, photo, orientation, file_format):
    upright = photo.open().resize((92 * 9 + 1, 112 * 9 + 3))
    eyes = (243, 468, 567, 950)  # the second would be outside if the sides were swapped
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    tagged = encode(upright.transpose(STORED_AS[orientation]), file_format, exif=exif.tobytes())
    crops = [stored_crop(gallery, Photo(data, eyes)) for data in (tagged, encode(upright))]
    assert difference(*crops) < 2


@pytest.mark.parametrize(
    ("file_format", "mode"),
    [
        *[(name, "RGB") for name in ("JPEG", "WEBP", "AVIF", "HEIF", "GIF", "BMP", "TIFF")],
        *[("PNG", mode) for mode in ("P", "LA", "RGBA", "I;16")],
        ("JPEG", "CMYK"),
        ("PPM", "I;16"),
    ],
)
def test_other_formats_give_the_same_picture(gallery, photo, file_format, mode):
    image = photo.open().convert(mode)
    if mode == "I;16":
        image = Image.fromarray(np.asarray(photo.open(), np.uint16) * 257)
    crop = stored_crop(gallery, Photo(encode(image, file_format, quality=95)))
    assert difference(crop, photo.open()) < 3


def test_metadata_adds_up_key_by_key(gallery, orl):
    gallery.enrol("Ada", orl["s5"][0], metadata=json.dumps({"team": "a", "desk": 1}))
    gallery.enrol("Ada", orl["s5"][1])
    gallery.enrol("Ada", orl["s5"][1], metadata=json.dumps({"desk": [2]}))
    assert gallery.get("/people")["items"][0]["metadata"] == {"team": "a", "desk": [2]}


def test_metadata_can_change_from_one_to_true(gallery, photo):
    for value in (1, True):
        gallery.enrol("Ada", photo, metadata=json.dumps({"staff": value}))
        assert repr(gallery.get("/people")["items"][0]["metadata"]["staff"]) == repr(value)


@pytest.mark.parametrize(
    ("fields", "status", "code", "phrase"),
    [
        ({"cropped": "", "eyes": "27,52,93,52"}, 422, "eyes_outside_image", "92 wide"),
        ({"cropped": "", "eyes": "-1,52,63,52"}, 422, "eyes_outside_image", "(-1, 52)"),
        ({"cropped": "", "eyes": "40,50,40,50"}, 422, "eyes_too_close", "each eye"),
        ({"cropped": "", "eyes": "0.3,0.4,0.7,0.4"}, 422, "eyes_too_close", "in pixels"),
        ({"cropped": "", "eyes": "27,52,63"}, 422, "invalid_request", "x1,y1,x2,y2"),
        ({"cropped": "", "eyes": "27,5,52,5,63,5,52,5"}, 422, "invalid_request", "x1,y1,x2,y2"),
        ({"cropped": "", "eyes": "nan,52,63,52"}, 422, "invalid_request", "finite"),
        ({"eyes": "27,52,63,52"}, 422, "invalid_request", "not both"),
        ({"cropped": "false"}, 409, "weights_unavailable", "cropped=true"),
        ({"lable": "Ada"}, 422, "unknown_field", "lable"),
        ({"label": ""}, 422, "invalid_request", "label or person_id"),
        ({"label": " \t"}, 422, "invalid_label", "blank"),
        ({"label": "a" * 201}, 422, "invalid_label", "200"),
        ({"label": "", "person_id": "Ada"}, 422, "invalid_request", "UUID"),
        ({"label": "", "person_id": "0" * 32}, 404, "person_not_found", "/people"),
        ({"metadata": "{"}, 422, "invalid_request", "metadata"),
        ({"metadata": '{"a": NaN}'}, 422, "invalid_request", "metadata"),
        ({"metadata": '{"a":' * 99 + "1" + "}" * 99}, 422, "invalid_request", "32 levels"),
        ({"metadata": json.dumps({"a": "b" * 17_000})}, 413, "metadata_too_large", "16,384"),
    ],
)
def test_bad_fields_are_refused_and_change_nothing(gallery, photo, fields, status, code, phrase):
    before = contents(gallery)
    assert_problem(
        gallery.send("/enroll", photo, **{"label": "Ada", **fields}), status, code, phrase
    )
    assert contents(gallery) == before


@pytest.mark.parametrize(
    ("make", "status", "code"),
    [
        (lambda image: b"name,age\nAda,36\n", 422, "not_an_image"),
        (lambda image: b"", 422, "not_an_image"),
        (lambda image: encode(image, "EPS"), 422, "not_an_image"),
        (lambda image: encode(image, "JPEG")[:900], 422, "damaged_image"),
        (lambda image: encode(image)[:900], 422, "damaged_image"),
        (lambda image: encode(image.resize((4, 4))), 422, "image_too_small"),
        (lambda image: encode(Image.new("1", (12_000, 10_001))), 413, "image_too_large"),
    ],
)
@pytest.mark.sqlite
def test_bad_files_are_refused_and_change_nothing(gallery, photo, make, status, code):
    before = contents(gallery)
    assert_problem(gallery.send("/enroll", Photo(make(photo.open())), label="Ada"), status, code)
    assert contents(gallery) == before
