"""Previews, and the data behind a model's pictures."""

import itertools
import math

import numpy as np
import pytest

from benchmarks import datasets
from benchmarks.datasets import Photo
from facespace_models import METHODS, LdaGsvd, Pca
from tests.helpers import assert_problem, clicked, contents, from_url, noise, start_slow_training


def levels(data_url):
    return np.asarray(from_url(data_url).open(), float)


def clahe_crops(gallery, photos):
    return np.array([levels(gallery.send("/align", photo).json()["clahe"]) for photo in photos])


def test_align_shows_what_enrol_stores_and_stores_nothing(gallery, orl):
    photo, before = clicked(orl["s5"][0]).turned(20, 3), contents(gallery)
    shown = gallery.send("/align", photo).json()
    assert contents(gallery) == before
    face = gallery.enrol("s5", photo)
    assert from_url(shown["crop"]).data == gallery.call("GET", f"/faces/{face['id']}/image").content
    assert (shown["box"], shown["eyes"]) == (face["box"], face["eyes"])
    assert levels(shown["clahe"]).std() > levels(shown["grey"]).std()

    gallery.train(method="none", crop=[20, 30], clahe_clip=0)
    shown = gallery.send("/align", orl["s5"][0]).json()
    assert (shown["grey"], levels(shown["grey"]).shape) == (shown["clahe"], (30, 20))
    assert "cannot match" in shown["warnings"][0]
    assert_problem(
        gallery.send("/align", Photo(photo.data, detect=True)), 409, "weights_unavailable"
    )


def test_a_preview_is_a_small_upright_jpeg_with_the_full_size(server):
    heic = (datasets.folder("formats") / "heic/arrow.heic").read_bytes()
    preview = server.client.post("/v1/preview", files={"image": heic}).json()
    image = from_url(preview["image"]).open()
    assert (preview["width"], preview["height"]) == (3024, 4032)
    assert (image.format, image.size, dict(image.getexif())) == ("JPEG", (1200, 1600), {})


def test_the_map_of_three_people_keeps_the_projections_distances(gallery, orl):
    people = {label: orl[label][:4] for label in ("s5", "s6", "s10")}
    gallery.enrol_all(people)
    path = f"/models/{gallery.train(method='lda_gsvd')['id']}/map"
    drawn = gallery.send(path, orl["s6"][7]).json()
    assert (drawn["dimensions"], drawn["variance_shown"]) == (2, 1)
    assert drawn["points"] == gallery.get(path)["points"]

    crops = clahe_crops(gallery, [*itertools.chain(*people.values()), orl["s6"][7]]).astype("u1")
    places = LdaGsvd().fit(crops[:-1], np.repeat(range(3), 4)).transform(crops)
    on_map = [(spot["x"], spot["y"]) for spot in (*drawn["points"], drawn["probe"])]
    expected = [math.dist(place, places[-1]) for place in places]
    assert [math.dist(spot, on_map[-1]) for spot in on_map] == pytest.approx(expected, rel=1e-3)
    assert drawn["probe"]["answer"] == gallery.identify(orl["s6"][7])


def test_the_basis_of_pca_is_its_eigenfaces(enrolled, orl):
    model = enrolled.train(method="pca", components=5)
    shown = enrolled.get(f"/models/{model['id']}/basis", count=3)
    crops = clahe_crops(enrolled, [p for n in ("s5", "s6", "s10", "s11") for p in orl[n][:5]])
    assert np.abs(levels(shown["mean"]) - crops.mean(axis=0)).max() <= 0.51
    vectors = Pca(3).fit(crops, range(20)).basis.T
    for image, vector in zip(shown["axes"], vectors, strict=True):
        assert np.corrcoef(levels(image).ravel(), vector)[0, 1] > 0.99


def test_every_method_has_its_pictures_whether_active_or_not(enrolled, orl):
    specs = [{"method": method} for method in METHODS] + [{"method": "pca", "metric": "cosine"}]
    specs += [{"method": "2dpca", "axis": "columns"}, {"method": "rlda", "components": 1}]
    own = enrolled.get("/faces", label="s6")["items"][2]["id"]
    for spec in specs:
        path = f"/models/{enrolled.train(**spec, crop=[20, 24], activate=False)['id']}"
        basis = enrolled.get(f"{path}/basis")
        assert {levels(image).shape for image in basis["axes"]} == {(24, 20)}
        assert np.ptp(levels(basis["axes"][0])) > 100
        drawn = enrolled.send(f"{path}/map", orl["s6"][2], nearest=2).json()
        assert len(drawn["points"]) == 10
        probe, twin = drawn["probe"], drawn["probe"]["neighbours"][0]
        assert (twin["face_id"], twin["distance"], probe["answer"]["label"]) == (own, 0, "s6")
        assert (twin["x"], twin["y"]) == pytest.approx((probe["x"], probe["y"]))


def test_the_slider_shows_the_thresholds_and_rates_of_the_model(enrolled, orl):
    model = enrolled.train(method="rlda", false_accept_rate=0.03)
    enrolled.enrol("s12", orl["s12"][0])
    found = enrolled.get(f"/models/{model['id']}/distances")
    known = len(found["right"]) + len(found["wrong"])
    assert (known, len(found["strangers"])) == (20, model["evaluation"]["stranger_probes"])
    assert len(found["right"]) / known == model["evaluation"]["rank1"]
    assert np.median(found["right"]) < np.median(found["strangers"])
    assert 0.03 in [each["false_accept_rate"] for each in found["rates"]]
    for each in found["rates"]:
        asked = enrolled.identify(orl["s5"][7], false_accept_rate=each["false_accept_rate"])
        assert each["threshold"] == asked["threshold"]
        named = sum(distance <= each["threshold"] for distance in found["right"])
        assert each["identification_rate"] == named / known


def test_the_built_in_model_has_pictures_of_the_gallery_as_it_is(album, lfw):
    path = f"/models/{album.get()['active_model_id']}"
    for picture in ("map", "basis", "distances"):
        assert_problem(album.call("GET", f"{path}/{picture}"), 409, "no_usable_faces")
    album.enrol("0", lfw[0][0])
    assert [(p["x"], p["y"]) for p in album.get(f"{path}/map")["points"]] == [(0, 0)]
    assert album.get(f"{path}/basis")["axes"] == album.get(f"{path}/distances")["right"] == []

    album.enrol_all({str(number): photos[:3] for number, photos in enumerate(lfw[:4])})
    found = album.get(f"{path}/distances")
    assert max(found["right"]) < min(found["strangers"])
    assert album.get(f"{path}/basis")["kind"] == "patterns"
    assert album.send(f"{path}/map", lfw[2][6]).json()["probe"]["neighbours"][0]["label"] == "2"
    album.call("DELETE", f"/people/{album.get('/people')['items'][2]['id']}")
    assert {point["label"] for point in album.get(f"{path}/map")["points"]} == {"0", "1", "3"}


def test_a_large_gallery_is_sampled_but_keeps_a_probes_neighbours(gallery):
    gallery.enrol_all({str(seed): [noise(seed, (16, 16))] for seed in range(230)})
    path = f"/models/{gallery.train(method='none', crop=[16, 16])['id']}/map"
    sampled = {point["label"] for point in gallery.get(path)["points"]}
    assert len(sampled) == 200
    missed = next(seed for seed in range(230) if str(seed) not in sampled)
    drawn = gallery.send(path, noise(missed, (16, 16))).json()
    assert str(missed) in {point["label"] for point in drawn["points"]}


def test_a_model_that_cannot_answer_has_no_pictures(enrolled):
    built_in, training = (
        f"/models/{enrolled.get()['active_model_id']}",
        start_slow_training(enrolled),
    )
    for picture in ("map", "basis", "distances"):
        assert_problem(enrolled.call("GET", f"{training}/{picture}"), 409, "model_not_ready")
        assert_problem(enrolled.call("GET", f"{built_in}/{picture}"), 409, "weights_unavailable")
