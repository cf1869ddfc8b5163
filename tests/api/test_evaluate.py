import pytest

from benchmarks.server import Gallery, Server, eventually
from tests.helpers import assert_problem, cleaned, clicked, contents, person_id

RATES = ("rank1", "identification_rate", "false_accept_rate", "equal_error_rate")
SMALL = {"method": "rlda", "crop": [25, 30], "shifts": False}
ENDLESS = {"specs": [{"method": "rlda"}] * 20, "protocol": {"splits": 100}, "wait": 0}


def timeless(run):
    return [{**result, "seconds": None} for result in run["results"]]


def start(gallery, body):
    response = gallery.call("POST", "/evaluate", json=body)
    assert (response.status_code, response.json()["status"]) == (202, "running")
    return response.headers["location"].removeprefix(gallery.path)


def test_specs_are_compared_on_the_same_seeded_splits(trained, orl):
    trained.enrol_all({label: photos[:6] for label, photos in orl.items()})
    before = contents(trained)
    specs = [SMALL, {"method": "pca", "components": 2, "metric": "euclidean"}, SMALL]
    run = trained.evaluate(*specs, splits=5, photos=4)
    good, poor, again = timeless(run)
    assert (run["status"], run["people"], run["faces"], good) == ("ready", 13, 78, again)
    assert (good["known_probes"], good["stranger_probes"]) == (5 * 10 * 2, 5 * 3 * 6)
    assert good["rank1"]["low"] > poor["rank1"]["value"]
    assert good["equal_error_rate"]["value"] < poor["equal_error_rate"]["value"]
    assert good["false_accept_rate"]["value"] < 0.05
    assert poor["confused"][0]["count"] >= poor["confused"][-1]["count"] > 0
    for result in (good, poor):
        assert all(result[r]["low"] <= result[r]["value"] < result[r]["high"] + 1e-9 for r in RATES)
        curve = result["match_curve"]
        assert (curve, curve[0], curve[9:]) == (sorted(curve), result["rank1"]["value"], [1])
        named = [point["identification_rate"] for point in result["identification_curve"]]
        assert (named, named[-1]) == (sorted(named), curve[0])

    assert timeless(trained.evaluate(good["spec"], splits=5, photos=4)) == [good]
    assert timeless(trained.evaluate(SMALL, splits=5, photos=4, seed=1)) != [good]
    assert contents(trained) == before
    assert (
        trained.get("/evaluations")["items"][0] == run == trained.get(f"/evaluations/{run['id']}")
    )


@pytest.mark.sqlite
def test_the_default_is_the_active_model_and_auto_searches_within_each_split(trained):
    response = trained.call("POST", "/evaluate")
    assert response.status_code == 201
    assert response.json()["specs"] == [trained.get("/models")["items"][1]["spec"]]
    [result] = trained.evaluate({"time_budget": 0.2}, splits=2)["results"]
    assert (result["spec"]["method"], result["known_probes"]) == ("auto", 6)
    assert "10 people (it has 4)" in result["note"]


def test_a_face_under_the_wrong_label_is_found_until_it_is_moved(gallery, orl):
    gallery.enrol_all({label: photos[:6] for label, photos in orl.items()})
    face = gallery.enrol("s5", orl["s34"][7])
    path = "/evaluations/" + gallery.evaluate(SMALL)["id"]

    def result():
        return gallery.get(path)["results"][0]

    gallery.call("PATCH", f"/people/{face['person_id']}", json={"label": "Ada"})
    suspects = {each["face_id"]: each for each in result()["mislabelled"]}
    suspect = suspects.pop(face["id"])
    assert len(suspects) <= 1  # a photo of s40 looks like s5
    pair = suspect["person"], suspect["resembles"]
    assert [person["label"] for person in pair] == ["Ada", "s34"]
    assert pair in [(each["person"], each["taken_for"]) for each in result()["confused"]]

    gallery.call("PATCH", f"/faces/{face['id']}", json={"person_id": pair[1]["id"]})
    assert result()["mislabelled"] == list(suspects.values())
    gallery.call("DELETE", f"/people/{pair[1]['id']}")
    assert pair[1]["id"] not in gallery.call("GET", path).text


@pytest.mark.sqlite
def test_one_person_under_two_labels_is_the_most_confused_pair(gallery, orl):
    gallery.enrol_all({label: photos[:5] for label, photos in orl.items()} | {"b": orl["s6"][5:]})
    worst = gallery.evaluate(SMALL)["results"][0]["confused"][0]
    assert {worst["person"]["label"], worst["taken_for"]["label"]} == {"s6", "b"}


def test_a_rate_with_no_probe_is_null_and_a_spec_that_cannot_fit_says_why(enrolled):
    [closed] = enrolled.evaluate(SMALL, splits=1, strangers=0)["results"]
    assert closed["false_accept_rate"] is closed["equal_error_rate"] is None
    lda, pca = enrolled.evaluate(SMALL, {"method": "pca"}, splits=1, photos=1)["results"]
    assert (lda["error"]["code"], lda["rank1"], pca["error"]) == ("too_few_photos", None, None)


@pytest.mark.parametrize(
    ("body", "status", "code", "phrase"),
    [
        ({"specs": []}, 422, "invalid_request", "specs"),
        ({"specs": [SMALL] * 21}, 422, "invalid_request", "20"),
        ({"specs": ["pca"]}, 422, "invalid_request", "specs.0: Give an object"),
        ({"specs": [SMALL, {"method": "x"}]}, 422, "unknown_method", "specs.1"),
        ({"specs": [{"activate": True}]}, 422, "unknown_field", "activate"),
        ({"specs": [{"features": "embedding"}]}, 409, "weights_unavailable", "specs.0"),
        ({"specs": [{"method": "pca", "framing": "eyes"}]}, 422, "no_faces", "eyes"),
        ({"protocol": {"folds": 3}}, 422, "unknown_field", "splits"),
        ({"protocol": {"strangers": 1}}, 422, "invalid_request", "strangers"),
        ({"protocol": {"strangers": 0, "photos": 5}}, 422, "too_few_photos", "lower photos"),
    ],
)
def test_a_request_that_cannot_work_is_refused_at_once(enrolled, body, status, code, phrase):
    assert_problem(enrolled.call("POST", "/evaluate", json=body), status, code, phrase)
    assert enrolled.get("/evaluations")["items"] == []


def test_specs_must_share_their_faces(enrolled, orl):
    enrolled.enrol_all({label: map(clicked, orl[label][:2]) for label in ("s5", "s6")})
    specs = [{"method": "pca", "framing": framing} for framing in ("eyes", "cropped")]
    assert_problem(enrolled.call("POST", "/evaluate", json={"specs": specs}), 422, "mixed_framing")
    assert enrolled.evaluate(specs[0], splits=1)["faces"] == 4


def test_a_long_run_shows_progress_holds_up_no_erasure_and_can_be_cancelled(trained, server):
    path = start(trained, ENDLESS)
    first = eventually(lambda: trained.get(path)["progress"])
    trained.call("DELETE", f"/people/{person_id(trained, 's5')}")
    cleaned(trained)
    eventually(lambda: trained.get(path)["progress"] > first)
    assert_problem(Gallery(server).call("DELETE", path), 404, "evaluation_not_found")
    assert trained.call("DELETE", path).status_code == 204
    assert_problem(trained.call("GET", path), 404, "evaluation_not_found")
    assert trained.evaluate(splits=1)["people"] == 3  # runs only once the other has let go


def test_a_run_outlives_a_crash_and_a_deletion_and_stores_no_label(tmp_path, orl):
    with Server(tmp_path, job_lease_seconds=2) as server:
        gallery = Gallery(server)
        gallery.enrol_all({f"Zenobia {label}": orl[label][:3] for label in list(orl)[:6]})
        slow, poor = {"method": "rlda", "crop": [90, 110]}, {"method": "pca", "components": 1}
        path = start(gallery, {"specs": [slow, poor], "protocol": {"splits": 20}, "wait": 0})
        server.stop(kill=True)
        server.start()
        eventually(lambda: gallery.get(path)["progress"])
        people = [f"/people/{each['id']}" for each in gallery.get("/people")["items"]]
        gallery.call("DELETE", people[0])
        results = eventually(lambda: gallery.get(path)["results"])
        assert [result["error"] for result in results] == [None, None]
        assert results[1]["confused"]
        for person in people[1:]:
            gallery.call("DELETE", person)
        assert not any(b"Zenobia" in file.read_bytes() for file in server.data_dir.iterdir())


@pytest.mark.sqlite
def test_embeddings_and_pixels_are_compared_on_everyday_photos(album, lfw):
    album.enrol_all({str(i): lfw[i][:3] for i in range(12)})
    wrong = album.enrol("0", lfw[1][5])
    untrained = album.evaluate(splits=5)["results"][0]
    [pixels] = album.evaluate(SMALL, splits=5)["results"]
    assert (untrained["spec"]["method"], untrained["spec"]["features"]) == ("none", "embedding")
    assert untrained["identification_rate"]["low"] > pixels["identification_rate"]["high"]
    assert [each["face_id"] for each in untrained["mislabelled"]] == [wrong["id"]]
