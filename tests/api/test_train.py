import pytest

from benchmarks.datasets import Photo, encode
from benchmarks.server import eventually
from facespace_models import METHODS
from tests.helpers import assert_problem, clicked, contents, start_slow_training


def assert_refused(gallery, options, status, code, *phrases):
    before = contents(gallery)
    assert_problem(gallery.call("POST", "/train", json=options), status, code, *phrases)
    assert contents(gallery) == before


@pytest.mark.parametrize("method", METHODS)
def test_a_trained_model_is_active_and_listed(enrolled, method):
    options = {"method": method} | ({} if method == "none" else {"components": 2})
    response = enrolled.call("POST", "/train", json=options)
    model = response.json()
    assert response.status_code == 201
    expected = {"status": "ready", "active": True, "features": "pixels", "search": None}
    assert model.items() >= {**expected, **options, "people": 4, "faces": 20}.items()
    builtin, listed = enrolled.get("/models")["items"]
    assert listed == model == enrolled.server.client.get(response.headers["location"]).json()
    assert (builtin["builtin"], builtin["active"]) == (True, False)
    assert enrolled.get()["active_model_id"] == model["id"]


@pytest.mark.parametrize(
    "body", [b"", b"{}", b'\xef\xbb\xbf{"method": "AUTO", "components": null}']
)
@pytest.mark.sqlite
def test_the_default_method_is_auto_whatever_the_content_type(enrolled, body):
    form = {"content-type": "application/x-www-form-urlencoded"}
    assert enrolled.call("POST", "/train", content=body, headers=form).json()["search"]["tried"]


@pytest.mark.parametrize(
    "options",
    [
        {"method": "pca", "whiten": True, "crop": [23, 28], "clahe_clip": 0, "k": 1},
        {"method": "KPCA", "kernel": " Gaussian", "sigma": 9, "metric": "Mahalanobis"},
        {"method": "polynomial_pca", "terms": "root", "neighbourhood": 6, "voting": "majority"},
    ],
)
def test_a_models_spec_asks_for_the_same_model_again(enrolled, orl, options):
    first = enrolled.train(**options)
    answer = enrolled.identify(orl["s5"][7])
    assert enrolled.train(**first["spec"])["evaluation"] == first["evaluation"]
    assert enrolled.identify(orl["s5"][7]) == answer


@pytest.mark.parametrize(
    ("base", "option"),
    [
        ({"method": "rlda"}, {"crop": [30, 30]}),
        ({"method": "rlda"}, {"margin": 0.2}),
        ({"method": "rlda"}, {"clahe_clip": 8}),
        ({"method": "rlda"}, {"k": 1}),
        ({"method": "rlda"}, {"shifts": False}),
        ({"method": "rlda"}, {"shrinkage": 1}),
        ({"method": "rlda"}, {"components": 1}),
        ({"method": "pca", "metric": "cosine"}, {"metric": "euclidean"}),
        ({"method": "pca", "metric": "euclidean"}, {"metric": "mahalanobis"}),
        ({"method": "pca", "voting": "weighted", "k": 7}, {"voting": "majority"}),
        ({"method": "fisherfaces"}, {"pca_components": 2}),
        ({"method": "2dwpca"}, {"axis": "columns"}),
        ({"method": "kpca"}, {"degree": 5}),
        ({"method": "kpca", "kernel": "gaussian"}, {"sigma": 5}),
        ({"method": "polynomial_pca"}, {"neighbourhood": 2}),
        ({"method": "polynomial_pca", "neighbourhood": 2}, {"terms": "cubic"}),
    ],
    ids=str,
)
@pytest.mark.sqlite
def test_each_option_has_an_effect(gallery, orl, base, option):
    gallery.enrol_all({label: map(clicked, orl[label][:4]) for label in ("s5", "s6", "s10")})
    distances = set()
    for options in ({}, option):
        gallery.train(**base | options)
        candidates = gallery.identify(clicked(orl["s5"][7]))["candidates"]
        distances.add(tuple((each["distance"], each["weight"]) for each in candidates))
    assert len(distances) == 2


@pytest.mark.sqlite
def test_the_reply_says_when_the_gallery_is_too_small_for_its_rates(enrolled, orl):
    small = enrolled.train(method="rlda")["evaluation"]
    assert small["too_small"]
    assert "10 people (it has 4)" in small["note"]

    enrolled.enrol_all(orl)
    large = enrolled.train(method="rlda")["evaluation"]
    assert (large["too_small"], large["note"], large["known_probes"]) == (False, None, 130)
    assert large["rank1"] > large["identification_rate"] > 0.7
    assert large["false_accept_rate"] < 0.05
    assert (
        "1000 probes" in enrolled.train(method="pca", false_accept_rate=0.001)["evaluation"]["note"]
    )


def test_rates_that_could_not_be_measured_are_null(gallery, orl):
    gallery.enrol_all({"s5": orl["s5"][:3]})
    assert gallery.train(method="pca")["evaluation"]["false_accept_rate"] is None
    gallery.call("DELETE")
    gallery.call("PUT")
    gallery.enrol_all({label: photos[:1] for label, photos in orl.items()})
    assert gallery.train(method="pca")["evaluation"]["rank1"] is None


@pytest.mark.parametrize("method", ["lda_gsvd", "rlda", "fisherfaces"])
def test_lda_says_what_the_gallery_lacks(gallery, orl, method):
    assert_refused(gallery, {"method": method}, 422, "no_faces")
    gallery.enrol("s5", orl["s5"][0])
    assert_refused(gallery, {"method": method}, 422, "too_few_people", "another person", "pca")
    gallery.enrol("s6", orl["s6"][0])
    assert_refused(gallery, {"method": method}, 422, "too_few_photos", "more photos", "pca")
    gallery.enrol("s6", orl["s6"][1])
    assert gallery.train(method=method)["components"] == 1


@pytest.mark.parametrize("method", METHODS)
def test_identical_images_are_refused(gallery, orl, method):
    sizes = [
        Photo(encode(orl["s5"][0].open().resize((side, side)).point(lambda _: 128)))
        for side in (60, 70)
    ]
    gallery.enrol_all({"a": sizes, "b": sizes})
    assert_refused(gallery, {"method": method}, 422, "identical_images")


@pytest.mark.parametrize("method", ["lda_gsvd", "rlda", "fisherfaces"])
def test_people_who_share_all_their_photos_are_refused(gallery, orl, method):
    gallery.enrol_all({"a": orl["s5"][:3], "b": orl["s5"][:3]})
    assert_refused(gallery, {"method": method}, 422, "identical_images")


@pytest.mark.parametrize(
    ("options", "status", "code", "phrase"),
    [
        ({"components": 4}, 422, "too_many_components", "at most 3"),
        ({"method": "pca", "components": 20}, 422, "too_many_components", "at most 19"),
        ({"method": "pca", "components": 2.5}, 422, "invalid_request", "whole number"),
        ({"method": "pca", "shrinkage": 0.5}, 422, "unknown_field", "whiten"),
        ({"method": "fisher"}, 422, "unknown_method", "pca, lda_gsvd, rlda"),
        ({"method": "none", "components": 2}, 422, "unknown_field", "components"),
        ({"method": "kpca", "sigma": 2}, 422, "invalid_request", "kernel gaussian"),
        ({"method": "kpca", "kernel": "rbf"}, 422, "invalid_request", "gaussian"),
        ({"method": "2dpca", "components": 61}, 422, "too_many_components", "at most 60"),
        ({"method": "2dpca", "features": "embedding"}, 422, "invalid_request", "features pixels"),
        ({"method": "pca", "metric": "manhattan"}, 422, "invalid_request", "mahalanobis"),
        ({"method": "pca", "time_budget": 5}, 422, "unknown_field", "time_budget"),
        ({"shrinkage": 2}, 422, "invalid_request", "shrinkage"),
        ({"false_accept_rate": 1}, 422, "invalid_request", "less than 1"),
        ({"crop": [5, 5]}, 422, "invalid_request", "16"),
        ({"framing": "eyes"}, 422, "no_faces", "eyes"),
        ({"features": "embedding"}, 409, "weights_unavailable", "pixels"),
    ],
)
def test_a_refused_training_leaves_the_active_model(trained, options, status, code, phrase):
    assert_refused(trained, options, status, code, phrase)


@pytest.mark.parametrize("method", ["wpca", "2dwpca"])
def test_a_weighted_method_needs_two_people(gallery, orl, method):
    gallery.enrol_all({"s5": orl["s5"][:3]})
    assert_refused(gallery, {"method": method}, 422, "too_few_people", "another person")
    gallery.enrol("s6", orl["s5"][0])  # at distance zero from a face of s5
    assert gallery.train(method=method)["active"]


def test_a_majority_of_all_faces_picks_the_person_and_still_refuses_strangers(gallery, orl):
    gallery.enrol_all({"one": orl["s5"][:1], "many": orl["s6"][:6], "others": orl["s10"][:2]})
    for voting, first, name in (("weighted", "one", "one"), ("majority", "many", None)):
        gallery.train(method="pca", voting=voting, k=9)
        face = gallery.identify(orl["s5"][0])
        assert (face["candidates"][0]["label"], face["label"]) == (first, name)
        claim = gallery.send("/verify", orl["s5"][0], label=first).json()
        assert claim["distance"] == face["distance"]
    assert [each["weight"] for each in face["candidates"]] == [0.6667, 0.2222, 0.1111]


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "mahalanobis"])
@pytest.mark.sqlite
def test_the_plain_rule_names_known_faces_and_no_strangers(gallery, orl, metric):
    known, strangers = list(orl)[:8], list(orl)[8:]
    gallery.enrol_all({label: orl[label][:6] for label in known})
    gallery.train(method="none", metric=metric)
    assert sum(gallery.identify(orl[label][7])["label"] == label for label in known) >= 5
    assert {gallery.identify(orl[label][7])["label"] for label in strangers} == {None}


def test_a_failure_after_the_reply_can_be_polled(trained):
    before = contents(trained)
    slow = start_slow_training(trained)  # keeps the next one queued until it has replied
    path = "/models/" + trained.train(components=9, wait=0)["id"]
    trained.call("DELETE", slow)
    eventually(lambda: trained.get(path)["status"] == "failed")
    assert trained.get(path)["error"]["code"] == "too_many_components"
    assert_problem(trained.call("PATCH", path, json={"active": True}), 409, "model_not_ready")
    assert contents(trained)[1:] == before[1:]


def test_the_active_model_answers_while_another_trains(trained, orl):
    trained.enrol_all({label: photos[:5] for label, photos in orl.items()})
    old = trained.get()["active_model_id"]
    path = start_slow_training(trained)
    eventually(lambda: trained.get(path)["progress"])
    reply = trained.send("/identify", orl["s5"][0]).json()
    assert trained.get(path)["status"] == "training"
    assert (reply["model"]["id"], reply["faces"][0]["label"]) == (old, "s5")
    eventually(lambda: trained.get(path)["active"])
    assert trained.send("/identify", orl["s5"][0]).json()["model"]["method"] == "pca"


def test_deleting_a_model_cancels_its_training(trained):
    before = trained.get("/models")
    path = start_slow_training(trained)
    assert trained.call("DELETE", path).status_code == 204
    spare = trained.train(
        method="pca", activate=False
    )  # runs only once the cancelled job has let go
    assert trained.get("/models")["items"] == [*before["items"], spare]


def test_an_older_model_can_be_activated_again(trained, orl):
    builtin, old = (f"/models/{each['id']}" for each in trained.get("/models")["items"])
    answer = trained.send("/identify", orl["s5"][7]).json()
    trained.train(method="pca", crop=[30, 36])
    assert trained.call("PATCH", old, json={"active": True}).json()["active"]
    assert trained.send("/identify", orl["s5"][7]).json() == answer

    assert_problem(
        trained.call("PATCH", builtin, json={"active": True}), 409, "weights_unavailable"
    )
    assert_problem(trained.call("DELETE", builtin), 409, "model_is_builtin")
    trained.call("DELETE", old)
    assert trained.get(builtin)["active"]


def test_an_older_model_matches_faces_enrolled_under_another(enrolled, orl):
    old = enrolled.train(crop=[30, 36])
    enrolled.train(method="pca")
    enrolled.enrol("s12", orl["s12"][0])
    enrolled.call("PATCH", f"/models/{old['id']}", json={"active": True})
    assert enrolled.identify(orl["s12"][0])["label"] == "s12"


def test_faces_framed_both_ways_are_never_compared(trained, orl):
    photo = clicked(orl["s12"][0])
    assert_problem(trained.send("/identify", photo), 422, "framing_mismatch", "with cropped")
    assert "cannot match this face" in trained.enrol("s12", photo)["warnings"][0]
    assert "s12" not in [each["label"] for each in trained.identify(orl["s12"][0])["candidates"]]
    assert_problem(trained.send("/verify", orl["s12"][0], label="s12"), 409, "no_usable_faces")
    assert_refused(trained, {}, 422, "mixed_framing", "Set framing")
    assert trained.train(framing="cropped")["faces"] == 20
