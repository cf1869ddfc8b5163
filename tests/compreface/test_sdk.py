"""The published compreface-sdk, as it is."""

from uuid import UUID

import pytest
from compreface import CompreFace

from benchmarks.compreface_api import accepted, name_of


@pytest.fixture
def sdk(api, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return CompreFace(*api.gallery.server.url.rsplit(":", 1))


def test_recognition_and_the_collection(sdk, api, ada, bo, stranger, group, tmp_path):
    recognition = sdk.init_face_recognition(api.key)
    collection = recognition.get_face_collection()
    (tmp_path / "ada.jpg").write_bytes(ada[0])
    first = collection.add(str(tmp_path / "ada.jpg"), "Ada")
    second = collection.add(ada[1], "ada", {"det_prob_threshold": 0.8})
    third = collection.add(bo[0], "Bo Ek")
    assert first == {"image_id": str(UUID(first["image_id"])), "subject": "Ada"}
    assert collection.list()["faces"] == [first, second, third]

    options = {"limit": 2, "prediction_count": 2, "face_plugins": "age,landmarks", "status": True}
    found = recognition.recognize(group, options)
    assert [name_of(face) for face in found["result"]] == [None, "Ada"]
    assert set(found) == {"result", "plugins_versions"}
    for face in found["result"]:
        assert set(face) == {"box", "subjects", "landmarks", "execution_time"}
        assert {each["subject"] for each in face["subjects"]} == {"Ada", "Bo Ek"}

    for photo, expected in ((ada[2], True), (stranger, False)):
        [face] = collection.verify(photo, first["image_id"])["result"]
        assert (face["subject"], accepted(face["similarity"])) == ("Ada", expected)

    assert collection.delete(third["image_id"]) == third
    assert collection.delete(third["image_id"])["code"] == 44
    assert collection.delete_all("Ada") == {"deleted": 2}
    assert collection.list()["faces"] == []
    assert recognition.recognize(ada[2])["result"][0]["subjects"] == []


def test_subjects(sdk, api):
    subjects = sdk.init_face_recognition(api.key).get_subjects()
    for name in ("Ada", "Bo", "Çelik Ünal"):
        assert subjects.add(name) == {"subject": name}
    assert subjects.add("ADA")["code"] == 43
    assert subjects.update("bo", "Bo Ek") == {"updated": True}
    assert subjects.update("Ada", "Ada") == {"updated": False}
    assert subjects.list() == {"subjects": ["Ada", "Bo Ek", "Çelik Ünal"]}
    assert subjects.delete("Çelik Ünal") == {"subject": "Çelik Ünal"}
    assert subjects.delete("Çelik Ünal")["code"] == 42
    assert subjects.delete("#1")["code"] == 35  # it is sent unescaped, and so as no name
    assert subjects.delete_all() == {"deleted": 2}
    assert subjects.list() == {"subjects": []}


@pytest.mark.sqlite
def test_verification(sdk, api, ada, group, landscape):
    verification = sdk.init_face_verification(api.key)
    [result] = verification.verify(ada[0], group, {"status": True})["result"]
    assert set(result) == {"source_image_face", "face_matches", "plugins_versions"}
    assert [accepted(face["similarity"]) for face in result["face_matches"]] == [False, True, False]
    assert verification.verify(group, ada[0])["code"] == 31
    assert verification.verify(ada[0], landscape)["code"] == 28


@pytest.mark.sqlite
def test_detection(sdk, api, group, landscape):
    detection = sdk.init_face_detection(api.key)
    found = detection.detect(group, {"face_plugins": "landmarks"})["result"]
    for face, centre in zip(found, (420, 100, 260), strict=True):
        box = face["box"]
        assert set(box) == {"probability", "x_min", "y_min", "x_max", "y_max"}
        assert (box["x_min"] + box["x_max"]) / 2 == pytest.approx(centre, abs=15)
        inside = [
            box["x_min"] < x < box["x_max"] and box["y_min"] < y < box["y_max"]
            for x, y in face["landmarks"]
        ]
        assert inside == [True] * 5
    assert detection.detect(landscape)["code"] == 28
