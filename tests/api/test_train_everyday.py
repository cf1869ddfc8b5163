"""Training on a server that has weights."""

from dataclasses import replace

import pytest

from benchmarks import datasets
from benchmarks.everyday import in_parallel
from benchmarks.server import eventually
from facespace_models import METHODS
from tests.helpers import assert_problem, cleaned, person_id


@pytest.fixture
def twelve(album, lfw):
    album.enrol_all({str(i): lfw[i][:4] for i in range(12)})
    return album


@pytest.mark.sqlite
def test_each_method_on_vectors_trains_on_embeddings(twelve, lfw):
    specs = [{"method": name} for name, method in METHODS.items() if not method.needs_pixels]
    paths = []
    for spec in [*specs, {"method": "pca", "metric": "mahalanobis"}]:
        model = twelve.train(**spec, features="embedding")
        assert (model["active"], model["features"], model["faces"]) == (True, "embedding", 48)
        assert model["false_accept_rate"] == 0.001
        assert model["evaluation"]["rank1"] >= (0.95 if "metric" in spec else 1), spec
        assert twelve.train(**model["spec"])["evaluation"] == model["evaluation"]
        named = in_parallel(twelve.identify, [photos[5] for photos in lfw[:12]])
        assert sum(face["label"] == str(i) for i, face in enumerate(named)) >= 11, spec
        strangers = in_parallel(twelve.identify, [photos[0] for photos in lfw[13:60]])
        assert {face["label"] for face in strangers} == {None}, spec
        paths.append(f"/models/{model['id']}")

    twelve.enrol_all({"late": lfw[12][:3]})
    for path in paths:
        twelve.call("PATCH", path, json={"active": True})
        face = twelve.identify(lfw[12][5])
        claim = twelve.send("/verify", lfw[12][5], label="late").json()
        assert (face["label"], claim["match"]) == ("late", True)
        assert claim["threshold"] > face["threshold"]


@pytest.mark.sqlite
def test_one_person_under_two_labels_leaves_a_trained_model_usable(twelve, lfw):
    twelve.enrol_all({"again": lfw[0][4:7]})
    twelve.train(method="rlda", features="embedding")
    assert sum(twelve.identify(lfw[i][5])["label"] == str(i) for i in range(1, 12)) >= 10


def test_options_of_pixels_are_refused_for_embeddings(album):
    options = {"features": "embedding", "crop": [20, 20]}
    assert_problem(album.call("POST", "/train", json=options), 422, "invalid_request", "crop")


def test_a_model_of_embeddings_is_cleaned_and_the_builtin_one_can_return(twelve, lfw):
    builtin = twelve.get()["active_model_id"]
    twelve.train(method="rlda", features="embedding")
    twelve.call("DELETE", f"/people/{person_id(twelve, '0')}")
    cleaned(twelve)
    refit = twelve.get("/models")["items"][1]
    assert (refit["active"], refit["features"], refit["people"]) == (True, "embedding", 11)
    assert twelve.call("PATCH", f"/models/{builtin}", json={"active": True}).json()["active"]
    twelve.call("DELETE", f"/models/{refit['id']}")
    assert [twelve.identify(lfw[i][5])["label"] for i in (0, 1)] == [None, "1"]


@pytest.mark.parametrize("first", [None, {"method": "rlda", "features": "embedding"}])
@pytest.mark.sqlite
def test_a_far_worse_pixel_model_is_stored_but_not_activated(twelve, lfw, first):
    if first:
        twelve.train(**first)
    active = twelve.get()["active_model_id"]
    reply = twelve.call("POST", "/train", json={"method": "lda_gsvd"})
    assert_problem(reply, 409, "worse_than_active", "activate")
    problem = reply.json()
    assert problem["identification_rate"] < 0.4 < 0.9 < problem["active_identification_rate"]
    assert twelve.get()["active_model_id"] == active
    assert twelve.identify(lfw[0][5])["label"] == "0"

    path = f"/models/{problem['model_id']}"
    assert twelve.get(path)["status"] == "ready"
    model = twelve.call("PATCH", path, json={"active": True}).json()
    assert (model["active"], model["error"]) == (True, None)


def test_a_model_that_is_held_back_says_so_when_polled(twelve):
    path = "/models/" + twelve.train(method="pca", wait=0, crop=[150, 150])["id"]
    model = eventually(lambda: (model := twelve.get(path))["status"] == "ready" and model)
    assert (model["active"], model["error"]["code"]) == (False, "worse_than_active")


@pytest.mark.parametrize("activate", [True, False])
@pytest.mark.sqlite
def test_stating_activate_settles_it(twelve, activate):
    assert twelve.train(method="pca", activate=activate)["active"] == activate


@pytest.mark.sqlite
def test_a_pixel_model_that_works_on_detected_faces_becomes_active(album, orl):
    detected = {name: [replace(p, detect=True) for p in photos] for name, photos in orl.items()}
    album.enrol_all({name: photos[:6] for name, photos in detected.items()})
    assert album.train(method="rlda", margin=0.25)["active"]
    answers = {name: album.identify(photos[7]) for name, photos in detected.items()}
    assert sum(face["label"] == name for name, face in answers.items()) >= 8
    assert album.enrol("s6", detected["s5"][1])["resembles"]["label"] == "s5"
    assert_problem(album.send("/identify", orl["s5"][0]), 422, "framing_mismatch")


@pytest.mark.long
def test_people_enrolled_after_an_overfitted_projection_do_not_attract_strangers(album, lfw):
    """With almost as many faces as dimensions, LDA/GSVD amplifies whatever it has not seen."""
    album.enrol_all({str(i): lfw[i][:2] for i in range(52)})
    album.train(method="lda_gsvd", features="embedding", false_accept_rate=0.01)
    album.enrol_all({str(i): lfw[i][:2] for i in range(52, 80)})
    strangers = [photos[0] for photos in datasets.everyday("strangers").values()][:200]
    assert sum(face["label"] is not None for face in in_parallel(album.identify, strangers)) <= 4
