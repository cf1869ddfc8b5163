"""The built-in model: enrol, identify and verify with no clicks and no training."""

import math
from dataclasses import replace

import pytest

from benchmarks import datasets
from benchmarks.datasets import Photo, encode
from benchmarks.degrade import BLOCKS, SMOOTH, cut, shrunk, smeared, spoilt
from benchmarks.scenes import scene, shot
from benchmarks.server import Gallery, Server
from tests.helpers import assert_problem, centre, contents, things_that_are_no_face


def faces(gallery, photo, **fields):
    return gallery.send("/identify", photo, **fields).raise_for_status().json()["faces"]


def verify(gallery, one, other, **fields):
    files = {"image": one.data, "other": other.data}
    return gallery.call("POST", "/verify", files=files, data={"select": "center", **fields})


@pytest.fixture
def three(album, lfw):
    album.enrol_all({name: lfw[i][:3] for i, name in enumerate("abc")})
    return album


@pytest.fixture(scope="module")
def group(lfw):
    """a is the largest, a stranger is in the middle, and b is at the right."""
    placed = [
        (lfw[0][4], 150, (150, 250)),
        (lfw[5][0], 125, (450, 250)),
        (lfw[1][4], 85, (750, 250)),
    ]
    return shot(scene((900, 500), placed))


def test_the_main_job_with_weights_needs_one_photo_and_no_training(tmp_path, database, orl):
    def answers():
        probes = [orl["s5"][4], orl["s6"][0]]
        return [gallery.send("/identify", replace(p, detect=True)).json() for p in probes]

    with Server(tmp_path, weights_dir=datasets.weights(), **database) as server:
        gallery = Gallery(server)
        assert gallery.identify(orl["s5"][0])["reason"] == "empty_gallery"
        assert gallery.enrol("Ada", replace(orl["s5"][0], detect=True))["located"] == "detected"
        known, stranger = before = answers()
        [model] = gallery.get("/models")["items"]
        server.stop(kill=True)
        server.start()
        assert answers() == before

    assert (known["faces"][0]["label"], stranger["faces"][0]["reason"]) == ("Ada", "too_far")
    assert known["model"] == {"id": model["id"], "method": "none", "features": "embedding"}
    assert (model["status"], model["active"], model["false_accept_rate"]) == ("ready", True, 0.001)
    assert model["threshold"] == known["faces"][0]["threshold"]


def test_a_repeat_returns_the_face_and_a_deletion_shows_at_once(three, lfw):
    repeat = three.send("/enroll", lfw[0][0], label="a")
    assert (repeat.status_code, three.get()["faces"]) == (200, 9)
    assert three.identify(lfw[0][0])["distance"] == 0
    three.call("DELETE", f"/people/{repeat.json()['person_id']}")
    face = three.identify(lfw[0][0])
    assert (face["label"], len(face["candidates"])) == (None, 2)


def test_identify_answers_for_every_face_largest_first(three, group):
    found = faces(three, group)
    assert [face["label"] for face in found] == ["a", None, "b"]
    for face, x in zip(found, (150, 450, 750), strict=True):
        assert math.dist(centre(face), (x, 250)) < 25
    assert faces(three, group, select="largest") == found[:1]
    assert faces(three, group, select="Center") == found[1:2]
    assert faces(three, shot(scene((900, 500)))) == []


def test_enrol_and_verify_refuse_a_photo_where_it_is_unclear_who_is_meant(three, group):
    before = contents(three)
    for path in ("/enroll", "/verify"):
        refusal = three.send(path, group, label="a")
        assert_problem(refusal, 422, "several_faces", "select")
        assert refusal.json()["boxes"] == [face["box"] for face in faces(three, group)]
        assert_problem(three.send(path, shot(scene((900, 500))), label="a"), 422, "no_face")
    assert contents(three) == before
    assert centre(three.enrol("d", group, select="center"))[0] == pytest.approx(450, abs=25)


def test_a_small_face_in_the_background_is_not_unclear(album, lfw):
    photo = shot(scene((900, 500), [(lfw[0][0], 180, (250, 250)), (lfw[1][0], 60, (600, 200))]))
    assert len(faces(album, photo)) == 2
    album.enrol("a", photo)
    assert album.identify(lfw[0][4])["label"] == "a"


@pytest.mark.sqlite
def test_clicked_cropped_and_detected_faces_match_each_other(neural_server, lfw):
    def three_ways(photo):
        found = scout.identify(photo)
        x, y, width, height = found["box"].values()
        tight = Photo(encode(photo.open().crop((x, y, x + width, y + height))))
        return (
            photo,
            Photo(photo.data, (*found["eyes"][0], *found["eyes"][1])),
            tight,
            Photo(photo.data),
        )

    scout = neural_server.new_gallery()
    people = {str(i): [three_ways(photo) for photo in lfw[i][:4]] for i in range(4)}
    for way in range(4):
        gallery = neural_server.new_gallery()
        gallery.enrol_all({name: [ways[way] for ways in own[:3]] for name, own in people.items()})
        for name, own in people.items():
            assert [gallery.identify(photo)["label"] for photo in own[3]] == [name] * 4


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (shrunk(16, None), "too_small"),
        (shrunk(10, SMOOTH), "blurred"),
        (shrunk(11, BLOCKS), "indistinct"),
        (smeared(25, 0), "blurred"),
    ],
)
def test_a_face_of_low_quality_is_neither_enrolled_nor_named(three, lfw, spoil, flaw):
    photo = replace(lfw[0][0], data=spoilt(lfw[0][0], spoil))
    refusal = three.send("/enroll", photo, label="d")
    assert_problem(refusal, 422, "low_quality", "clearer photo")
    assert (refusal.json()["flaw"], three.get()["people"]) == (flaw, 3)
    face = three.identify(photo, threshold=2)
    assert (face["label"], face["impostor"], face["reason"]) == (None, True, "low_quality")
    for reply in (
        three.send("/verify", photo, label="a", threshold=2),
        verify(three, lfw[0][0], photo, threshold="2"),
    ):
        assert (reply.json()["match"], reply.json()["reason"]) == (False, "low_quality")


@pytest.mark.parametrize("eyes", [None, (27, 52, 63, 52)])
def test_a_blurred_face_sent_by_hand_is_flagged_and_serves_pixel_models_only(album, orl, eyes):
    def blurred(photo):
        return Photo(spoilt(photo, shrunk(8, SMOOTH)), eyes)

    album.enrol_all({"sharp": [Photo(photo.data, eyes) for photo in orl["s6"][:3]]})
    for photo in orl["s5"][:3]:
        reply = album.enrol("blurred", blurred(photo))
        assert (reply["low_quality"], "pixel models only" in reply["warnings"][0]) == (True, True)
    assert [face["low_quality"] for face in album.get("/faces")["items"]] == [False] * 3 + [
        True
    ] * 3
    assert [each["label"] for each in album.identify(orl["s5"][0])["candidates"]] == ["sharp"]
    assert_problem(album.send("/verify", orl["s5"][0], label="blurred"), 409, "no_usable_faces")
    album.train(method="pca")
    assert album.identify(blurred(orl["s5"][0]))["label"] == "blurred"


@pytest.mark.parametrize("eyes", [None, (12, 20, 30, 20)])
@pytest.mark.sqlite
def test_scenery_never_gets_a_name_even_where_scenery_was_enrolled(three, eyes):
    things = [Photo(thing.data, eyes) for thing in things_that_are_no_face()]
    assert all(three.enrol("a", thing)["low_quality"] for thing in things[::4])
    assert {three.identify(thing, threshold=2)["reason"] for thing in things} == {"low_quality"}


def test_enrol_says_when_a_face_matches_someone_else_better(three, lfw):
    for label, photo in (("a", lfw[0][3]), ("d", lfw[3][0]), ("a", lfw[4][0])):
        reply = three.enrol(label, photo)
        assert (reply["resembles"], reply["warnings"]) == (None, [])
    for label, photo in (("c", lfw[1][3]), ("e", lfw[1][4])):
        reply = three.enrol(label, photo)
        assert reply["resembles"]["label"] == "b"
        assert "matches b better" in reply["warnings"][0]
        three.call("DELETE", f"/faces/{reply['id']}")


@pytest.mark.sqlite
def test_the_threshold_follows_the_rate_and_the_gallerys_size(album, lfw):
    def threshold(**fields):
        return album.identify(lfw[0][4], **fields)["threshold"]

    album.enrol("0", lfw[0][0])
    alone = threshold()
    assert threshold(false_accept_rate=1e-9) < alone < threshold(false_accept_rate=0.01)
    album.enrol_all({str(i): lfw[i][:1] for i in range(1, 100)})
    assert threshold() < alone - 0.03
    loose = threshold(false_accept_rate=0.01)
    album.call("PUT", json={"false_accept_rate": 0.01})
    assert threshold() == loose


@pytest.mark.sqlite
def test_people_who_look_alike_tighten_the_threshold(neural_server, lfw, orl):
    def threshold(people):
        gallery = neural_server.new_gallery()
        gallery.enrol_all({str(i): photos[:2] for i, photos in enumerate(people)})
        return gallery.identify(lfw[0][0])["threshold"]

    assert threshold(orl.values()) < threshold(lfw[:13]) - 0.04


@pytest.mark.parametrize("sent", [{}, {"detect": True}, {"eyes": (17, 24, 59, 24)}])
def test_only_two_tight_crops_get_a_stricter_threshold(album, lfw, sent):
    def threshold(photo, **fields):
        return album.identify(photo, **fields)["threshold"]

    whole = lfw[0][0]
    tight, other = (Photo(spoilt(photo, cut(76, 90)), **sent) for photo in lfw[0][1:3])
    album.enrol("a", whole)
    usual = threshold(whole)
    assert threshold(tight) == usual
    assert verify(album, whole, tight).json()["threshold"] == usual
    assert verify(album, other, tight).json()["threshold"] < usual - 0.05

    face = album.enrol("a", other)
    assert threshold(tight) < threshold(whole) - 0.05
    assert album.send("/verify", tight, label="a").json()["threshold"] == threshold(tight)
    assert threshold(tight, threshold=1.2) == 1.2
    album.call("DELETE", f"/faces/{face['id']}")
    assert threshold(tight) == usual


@pytest.mark.parametrize("people", [1, 3, 10])
@pytest.mark.sqlite
def test_one_person_under_two_labels_leaves_the_threshold_alone(album, lfw, people):
    album.enrol_all({str(i): lfw[i][:3] for i in range(people)})
    before = album.identify(lfw[0][7])["threshold"]
    album.enrol_all({"again": lfw[0][3:6]})
    face = album.identify(lfw[0][7])
    assert face["label"] in ("0", "again")
    assert face["threshold"] == pytest.approx(before, abs=0.025)


@pytest.mark.sqlite
def test_verify_has_a_threshold_of_its_own(album, lfw):
    assert verify(album, *lfw[0][:2]).json()["match"]
    assert verify(album, lfw[0][0], lfw[1][0]).json()["reason"] == "too_far"
    album.enrol_all({str(i): lfw[i][:2] for i in range(40)})
    face = album.identify(lfw[0][4])
    own, other = (album.send("/verify", lfw[0][4], label=label).json() for label in "01")
    assert (own["match"], other["match"], own["distance"]) == (True, False, face["distance"])
    assert own["threshold"] > face["threshold"] + 0.05
    assert_problem(verify(album, lfw[0][0], shot(scene((400, 300)))), 422, "no_face", "in other")


@pytest.mark.sqlite
@pytest.mark.long
def test_verify_holds_its_rate(album, lfw):
    album.enrol_all({str(i): lfw[i][:3] for i in range(20)})
    strangers = [photos[0] for photos in datasets.everyday("strangers").values()][:400]
    replies = [
        album.send("/verify", photo, label=i % 20, false_accept_rate=0.1).json()["match"]
        for i, photo in enumerate(strangers)
    ]
    assert 0.03 < sum(replies) / len(replies) < 0.13
