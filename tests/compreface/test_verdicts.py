"""The similarity carries the verdict of our own routes."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import datasets
from benchmarks.compreface import Comparison
from benchmarks.compreface_api import Api, accepted, name_of
from benchmarks.datasets import Photo
from benchmarks.degrade import SMOOTH, shrunk, spoilt
from benchmarks.versus import labelled
from facespace.api.compreface.scores import similarity
from tests.compreface.replies import refusal
from tests.helpers import cleaned

pytestmark = pytest.mark.sqlite
distances = st.floats(0, 1e6)


@given(distances, distances, distances, st.booleans())
def test_similarity_rises_as_distance_falls_and_keeps_to_its_verdict(a, b, threshold, flawed):
    def score(distance):
        named = distance <= threshold and not flawed
        found = similarity(distance, threshold, named=named)
        assert accepted(found) == named
        return found

    assert score(min(a, b)) >= score(max(a, b))


def test_lfw_gets_the_same_verdicts_by_both_routes(neural_server, lfw):
    both = Comparison(neural_server)
    people = {str(number): photos for number, photos in enumerate(lfw[3:9])}
    enrolments = [both.enrol((label, photos[0])) for label, photos in people.items()]
    strangers = labelled(datasets.everyday("strangers"))[:6]
    probed = [both.probe(p) for p in [*((k, v[1]) for k, v in people.items()), *strangers]]
    assert [own for own, _ in enrolments] == [adapted for _, adapted in enrolments]
    assert [each.own for each in probed] == [each.adapted for each in probed]
    assert 4 <= sum(each.truth in each.adapted for each in probed) <= 6


def test_the_gallery_sets_the_threshold_and_a_runner_up_is_never_accepted(api, ada):
    api.add("Ada", ada[0])
    api.add("Twin", ada[1])
    [face] = api.recognize(ada[2], prediction_count=99)
    own = api.gallery.identify(Photo(ada[2], detect=True))
    assert own["candidates"][1]["distance"] < own["threshold"]
    assert [(each["subject"], accepted(each["similarity"])) for each in face["subjects"]] == [
        (own["label"], True),
        (own["candidates"][1]["label"], False),
    ]
    api.gallery.call("PUT", json={"false_accept_rate": 1e-9}).raise_for_status()
    [stricter] = api.recognize(ada[2])
    assert stricter["subjects"][0]["similarity"] < face["subjects"][0]["similarity"]


def test_an_identify_key_learns_no_name_but_that_of_who_is_there(api, ada, bo, stranger):
    example = api.add("Ada", ada[0])
    api.add("Bo", bo[0])
    door = Api(api.gallery, "identify")
    for photo, name in ((ada[1], "Ada"), (stranger, "unknown")):
        [face] = door.recognize(photo, prediction_count=5)
        assert [each["subject"] for each in face["subjects"]] == [name]
        assert door.send(f"faces/{example}/verify", photo).json()["result"][0]["subject"] == name


def test_an_embedding_gets_the_verdict_of_its_image(api, ada, stranger):
    def post(path, **body):
        return api.call("POST", path, json=body).raise_for_status().json()["result"]

    example = api.add("Ada", ada[0])
    photos = stranger, spoilt(Photo(ada[0]), shrunk(11, SMOOTH)), ada[1]
    faces = [api.recognize(photo, face_plugins="calculator")[0] for photo in photos]
    embeddings = [face["embedding"] for face in faces]
    assert list(map(name_of, faces)) == [None, None, "Ada"]
    for face, found in zip(faces, post("embeddings/recognize", embeddings=embeddings), strict=True):
        assert found["embedding"] == face["embedding"]
        assert found["similarities"] == [pytest.approx(face["subjects"][0], abs=1e-3)]
    source = api.recognize(ada[0], face_plugins="calculator")[0]["embedding"]
    for found in (
        post(f"embeddings/faces/{example}/verify", embeddings=embeddings),
        post("/verification/embeddings/verify", source=source, targets=embeddings),
    ):
        assert [accepted(each["similarity"]) for each in found] == [True, False, False]
        assert found[0]["embedding"] == embeddings[2]
    assert refusal(api.call("POST", "embeddings/recognize", json={"embeddings": []})) == (400, 37)
    foreign = {"embeddings": [[0.1] * 512]}
    assert refusal(api.call("POST", "embeddings/recognize", json=foreign)) == (400, 26)


def test_a_trained_pixel_model_answers_too_and_goes_with_its_subjects(trained, orl):
    api = Api(trained)
    for photo in (orl["s6"][1], orl["s6"][7], orl["s35"][0]):
        [face] = api.recognize(photo.data, detect_faces=False)
        assert name_of(face) == trained.identify(photo)["label"]
    assert refusal(api.send("recognize", orl["s6"][1].data)) == (500, 41)  # there are no weights
    assert api.call("DELETE", "subjects").json() == {"deleted": 4}
    cleaned(trained)
    assert [model["builtin"] for model in trained.get("/models")["items"]] == [True]
