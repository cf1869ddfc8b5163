"""The search that a train request with no method runs."""

import pytest
from PIL import Image

from benchmarks import datasets
from benchmarks.auto import CASES
from benchmarks.datasets import Photo, encode
from benchmarks.everyday import enrolled as enrolled_on
from facespace_models import METHODS
from tests.helpers import assert_problem, cleaned, clicked, person_id, start_slow_training


def tried(model, field):
    return {str(row["spec"].get(field)) for row in model["search"]["tried"]}


def test_the_winner_comes_with_the_table_and_keeps_it_through_a_refit(gallery, orl):
    gallery.enrol_all({label: map(clicked, orl[label][:4]) for label in list(orl)[:8]})
    model = gallery.train()
    search = model["search"]
    [winner] = [row for row in search["tried"] if row["chosen"]]
    assert (model["spec"], search["complete"], search["faces"]) == (winner["spec"], True, 32)
    assert tried(model, "method") == set(METHODS)
    assert all(len(tried(model, field)) > 2 for field in ("crop", "margin", "clahe_clip"))

    answer, again = gallery.identify(clicked(orl["s5"][7])), gallery.train(**model["spec"])
    assert (again["search"], gallery.identify(clicked(orl["s5"][7]))) == (None, answer)
    for rate, luck in search["optimism"].items():
        assert model["evaluation"][rate] == pytest.approx(again["evaluation"][rate] - luck)

    gallery.call("PATCH", f"/models/{model['id']}", json={"active": True})
    gallery.call("DELETE", f"/people/{person_id(gallery, 's5')}")
    cleaned(gallery)
    _, refit = gallery.get("/models")["items"]
    assert (refit["people"], refit["spec"], refit["search"]) == (7, model["spec"], search)


@pytest.mark.sqlite
def test_what_the_request_states_is_held(enrolled):
    model = enrolled.train(crop=[20, 24], clahe_clip=4, metric="cosine", false_accept_rate=0.02)
    held = [tried(model, field) for field in ("crop", "clahe_clip", "metric", "false_accept_rate")]
    assert held == [{"[20, 24]"}, {"4.0"}, {"cosine"}, {"0.02"}]
    assert len(tried(model, "method")) > 5
    model = enrolled.train(shrinkage=0.5)
    assert (tried(model, "method"), tried(model, "shrinkage")) == ({"rlda"}, {"0.5"})
    assert len(enrolled.train(threshold=0.6)["search"]["tried"]) == 1


def test_a_spent_budget_leaves_the_first_candidate(enrolled):
    model = enrolled.train(time_budget=1e-6)
    search = model["search"]
    assert (model["method"], len(search["tried"]), search["complete"]) == ("rlda", 1, False)


def test_a_queued_search_shows_as_auto_and_can_be_cancelled(trained):
    before = trained.get("/models")
    slow = start_slow_training(trained)
    model = trained.train(wait=0)
    assert (model["status"], model["method"], model["features"]) == ("training", "auto", None)
    for path in (f"/models/{model['id']}", slow):
        assert trained.call("DELETE", path).status_code == 204
    assert trained.get("/models") == before


@pytest.mark.sqlite
def test_any_gallery_with_a_face_gets_a_model(gallery, orl):
    assert_problem(gallery.call("POST", "/train"), 422, "no_faces")
    for label, photo, method in (("s5", 0, "none"), ("s6", 0, "none"), ("s6", 1, "rlda")):
        gallery.enrol(label, orl[label][photo])
        assert gallery.train()["method"] == method
        assert [gallery.identify(orl[each][0])["label"] for each in ("s5", "s35")] == ["s5", None]


@pytest.mark.parametrize(("case", "draws"), [(CASES[1], 5), (CASES[2], 1)], ids=["yale", "yaleb"])
@pytest.mark.long
def test_the_benchmarks_first_draws_meet_its_targets(server, case, draws):
    assert case.met(case.measure(server, draws))


@pytest.mark.sqlite
def test_everyday_photos_keep_the_untrained_embeddings(album, lfw):
    album.enrol_all({str(i): lfw[i][:3] for i in range(12)})
    probes = [lfw[0][5], lfw[1][5], lfw[20][0]]
    before = [album.identify(photo) for photo in probes]
    model = album.train()
    assert (model["method"], model["features"], model["active"]) == ("none", "embedding", True)
    assert tried(model, "features") == {"embedding", "pixels"}
    assert [album.identify(photo) for photo in probes] == before
    assert model["threshold"] == before[0]["threshold"]

    album.call("DELETE", f"/people/{person_id(album, '0')}")
    assert (album.get()["cleanup"], album.get()["active_model_id"]) == ("idle", model["id"])
    assert album.identify(probes[0])["label"] is None
    album.enrol("cut", Photo(lfw[13][0].data))
    assert tried(album.train(), "features") == {"embedding"}  # pixels need one framing


@pytest.mark.sqlite
def test_faces_too_coarse_for_embeddings_get_a_pixel_model(album, orl):
    def coarse(photo):
        return Photo(encode(photo.open().resize((12, 14), Image.Resampling.BOX)))

    album.enrol_all({label: map(coarse, orl[label][:3]) for label in ("s5", "s6", "s10")})
    assert album.train()["features"] == "pixels"
    assert album.identify(coarse(orl["s5"][0]))["label"] == "s5"


@pytest.mark.long
def test_a_candidate_that_is_better_beyond_chance_takes_over(neural_server):
    """One camera makes people look alike to embeddings, and a projection can learn that."""
    dark = {label: photos[::4] for label, photos in datasets.cropped("yaleb").items()}
    gallery = enrolled_on(neural_server, dark)
    model = gallery.train(features="embedding", time_budget=600)
    gallery.call("DELETE")
    untrained, *others = model["search"]["tried"]
    [winner] = [row for row in others if row["chosen"]]
    assert untrained["spec"]["method"] == "none" != model["method"]
    assert winner["identification_rate"] > untrained["identification_rate"] + 0.05
