import pytest

from facespace_models import METHODS
from tests.helpers import assert_problem, clicked, things_that_are_no_face


def test_identify_before_training_says_what_to_do(enrolled, orl):
    for response in (
        enrolled.send("/identify", orl["s5"][0]),
        enrolled.send("/verify", orl["s5"][0], label="s5"),
    ):
        assert_problem(response, 409, "weights_unavailable", "no trained model", "/train")


def test_a_known_face_gets_its_label(trained, orl):
    face = trained.identify(orl["s6"][7])
    best = face["candidates"][0]
    assert (face["label"], face["impostor"], face["reason"]) == ("s6", False, None)
    assert (face["person_id"], face["distance"]) == (best["person_id"], best["distance"])
    assert 0 < face["distance"] <= face["threshold"]
    assert face["box"] == {"x": 0, "y": 0, "width": 92, "height": 112}


def test_a_stranger_is_an_impostor_with_candidates(trained, orl):
    face = trained.identify(orl["s35"][0])
    assert (face["label"], face["person_id"], face["impostor"]) == (None, None, True)
    assert face["reason"] == "too_far"
    distances = [each["distance"] for each in face["candidates"]]
    assert len(distances) == 4
    assert distances == sorted(distances)
    assert distances[0] == face["distance"] > face["threshold"]
    assert sum(each["weight"] for each in face["candidates"]) == pytest.approx(1, abs=0.001)


def test_the_threshold_is_inclusive(trained, orl):
    photo = orl["s6"][7]
    distance = trained.identify(photo)["distance"]
    assert trained.identify(photo, threshold=distance)["label"] == "s6"
    assert trained.identify(photo, threshold=distance - 0.0001)["label"] is None


def test_the_request_overrides_the_model_which_overrides_the_gallery(trained, orl):
    def threshold(**fields):
        return trained.identify(orl["s5"][0], **fields)["threshold"]

    strict, default, loose = (threshold(false_accept_rate=rate) for rate in (0.001, 0.01, 0.1))
    assert strict < threshold() == default < loose
    trained.call("PUT", json={"false_accept_rate": 0.001})
    assert threshold() == strict
    assert trained.train(method="rlda", false_accept_rate=0.1)["threshold"] == threshold() == loose
    assert trained.train(threshold=0.3, false_accept_rate=0.1)["threshold"] == threshold() == 0.3
    assert threshold(false_accept_rate=0.01) == default
    assert threshold(threshold=0) == 0


def test_a_person_enrolled_after_training_is_found_at_once(trained, orl):
    before = trained.identify(orl["s18"][6])
    trained.enrol_all({"s18": orl["s18"][:5]})
    after = trained.identify(orl["s18"][6])
    assert (before["label"], after["label"]) == (None, "s18")
    model = trained.get("/models")["items"][1]
    assert model["faces_added"] == 5
    assert model["threshold"] == after["threshold"] < before["threshold"]


@pytest.mark.sqlite
def test_one_photo_under_two_labels_does_not_shut_everyone_out(gallery, orl):
    gallery.enrol_all({label: photos[:5] for label, photos in orl.items()})
    gallery.enrol("s10", orl["s5"][0])
    assert gallery.train()["evaluation"]["identification_rate"] > 0.5


@pytest.mark.parametrize("people", [2, 3, 13])
@pytest.mark.sqlite
def test_scenery_and_flat_grey_never_get_a_name(gallery, orl, people):
    gallery.enrol_all({label: orl[label][:5] for label in list(orl)[:people]})
    things = things_that_are_no_face()
    gallery.enrol("s5", things[3])  # not even when a blank frame was enrolled by mistake
    specs = [{"method": method} for method in [*METHODS, "auto"]]
    for spec in [*specs, {"method": "lda_gsvd", "metric": "euclidean"}]:
        gallery.train(**spec)
        assert {gallery.identify(thing)["label"] for thing in things} == {None}, spec


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.sqlite
def test_a_turned_and_enlarged_photo_gets_its_own_label(gallery, orl, method):
    people = {label: [clicked(photo) for photo in photos[:3]] for label, photos in orl.items()}
    gallery.enrol_all(people)
    gallery.train(method=method, margin=0.2)  # the default frame is wider than these photos
    assert [gallery.identify(own[0].turned(25, 3))["label"] for own in people.values()] == list(orl)


def test_verify_agrees_with_identify(trained, orl):
    photo = orl["s6"][7]
    face = trained.identify(photo)
    for candidate in face["candidates"]:
        for claim in ("label", "person_id"):
            reply = trained.send("/verify", photo, **{claim: candidate[claim]}).json()
            assert reply["match"] == (candidate["label"] == "s6")
            assert reply["distance"] == candidate["distance"]
            assert reply["threshold"] == face["threshold"]


def test_verify_compares_two_photos(trained, orl):
    def match(one, other):
        files = {"image": one.data, "other": other.data}
        fields = {"cropped": "true", "other_cropped": "true"}
        return trained.call("POST", "/verify", files=files, data=fields).json()["match"]

    assert match(orl["s34"][0], orl["s34"][5])
    assert not match(orl["s34"][0], orl["s35"][0])


def test_verify_needs_one_known_claim(trained, orl):
    assert_problem(trained.send("/verify", orl["s5"][0]), 422, "invalid_request", "exactly one")
    assert_problem(trained.send("/verify", orl["s5"][0], label="Ada"), 404, "person_not_found")
