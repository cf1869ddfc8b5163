"""What Double Take and Viseron send, and what they make of the replies at their defaults.

The sources are api/src/util/detectors/compreface.js of Double Take 1.13, and
viseron/components/compreface/face_recognition.py at commit 0496aae.
"""

import pytest
from compreface import CompreFace

from benchmarks.compreface_api import DOUBLE_TAKE_MIN_AREA, Api, area
from benchmarks.datasets import Photo
from benchmarks.degrade import SMOOTH, shrunk, spoilt
from tests.compreface.replies import refusal, subjects

RECOGNIZE = "recognize?face_plugins=undefined&det_prob_threshold=0.8"


def streamed(api, path, image, **options):
    """As Node's form-data does it: in chunks, with no Content-Length."""
    boundary = b"-" * 26 + b"0" * 24
    head = b'Content-Disposition: form-data; name="file"; filename="a.jpg"\r\n'
    parts = b"--%s\r\n%sContent-Type: image/jpeg\r\n\r\n" % (boundary, head), image
    headers = {"content-type": f"multipart/form-data; boundary={boundary.decode()}"}
    content = iter([*parts, b"\r\n--%s--\r\n" % boundary])
    return api.call("POST", path, content=content, headers=headers, **options)


def double_take_shows(api, image):
    """Each face's name, and whether it is a match."""
    reply = streamed(api, RECOGNIZE, image).json()
    if "result" not in reply:
        assert reply["code"] == 28, "Double Take would throw"
        return []
    shown = []
    for face in reply["result"]:
        best = next(iter(face["subjects"]), {"similarity": 0})
        confidence = round(100 * best["similarity"], 2)
        name = best["subject"].lower() if confidence >= 40 else "unknown"
        shown.append((name, confidence >= 60 and area(face) >= DOUBLE_TAKE_MIN_AREA))
    return shown


def test_double_take_from_its_status_probe_to_a_deletion(api, ada, bo, group, landscape):
    assert streamed(api, RECOGNIZE, ada[0]).status_code == 200
    assert double_take_shows(api, ada[0]) == [("unknown", False)]

    assert streamed(api, "faces?subject=Ada+Ek", ada[0]).status_code == 201
    assert double_take_shows(api, group) == [
        ("unknown", False),
        ("ada ek", True),
        ("unknown", False),
    ]
    assert double_take_shows(api, landscape) == []
    no_face = streamed(api, "faces?subject=Bo", landscape)
    assert refusal(no_face) == (400, 28)
    assert no_face.json()["message"] == "No face is found in the given image"

    for photo in bo[:2]:
        streamed(api, "faces?subject=Bo", photo).raise_for_status()
    assert double_take_shows(api, bo[2]) == [("bo", True)]
    assert api.call("DELETE", "faces?subject=Bo").json() == {"deleted": 2}
    assert double_take_shows(api, bo[2]) == [("unknown", False)]
    assert subjects(api) == ["Ada Ek"]


@pytest.mark.sqlite
def test_double_take_names_no_face_of_low_quality(api, ada):
    api.add("Ada", ada[0])
    blurred = spoilt(Photo(ada[0]), shrunk(11, SMOOTH))
    assert api.gallery.identify(Photo(blurred, detect=True))["reason"] == "low_quality"
    assert double_take_shows(api, blurred) == [("unknown", False)]
    assert refusal(streamed(api, "faces?subject=Ada", blurred)) == (400, 28)


@pytest.mark.sqlite
def test_double_take_reads_a_refusal_that_comes_before_its_file_is_sent(api):
    large = bytes(5_000_000)
    assert refusal(streamed(api, RECOGNIZE, large, key="wrong")) == (404, 10)


@pytest.mark.sqlite
def test_viseron_trains_at_each_start_and_recognises(api, ada, group, landscape, monkeypatch):
    def sees(recognition, image):
        faces = recognition.recognize(image).get("result", [])
        best = [face["subjects"][0] for face in faces]
        return [each["subject"] if each["similarity"] >= 0.5 else None for each in best]

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    options = {"limit": 0, "det_prob_threshold": 0.8, "prediction_count": 1, "status": False}
    sdk = CompreFace(*api.gallery.server.url.rsplit(":", 1), options)
    collection = sdk.init_face_recognition(api.key).get_face_collection()
    for stored in (0, 2):
        assert collection.delete_all("Ada") == {"deleted": stored}
        replies = [collection.add(image_path=p, subject="Ada") for p in (*ada[:2], landscape)]
        assert ["message" in reply for reply in replies] == [False, False, True]
    # A key that may not see the candidates gets one all the same, since Viseron reads it unasked.
    recognition = sdk.init_face_recognition(Api(api.gallery, "identify").key)
    assert sees(recognition, group) == [None, "Ada", None]
    assert sees(recognition, landscape) == []
