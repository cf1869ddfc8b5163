from benchmarks.server import Gallery, Server, eventually
from tests.helpers import assert_problem, cleaned, person_id, start_slow_training


def delete(gallery, label):
    assert gallery.call("DELETE", f"/people/{person_id(gallery, label)}").status_code == 204


def candidates(gallery, photo):
    return {each["label"] for each in gallery.identify(photo)["candidates"]}


def test_a_deleted_person_is_never_named_again(trained, orl):
    assert trained.identify(orl["s5"][0])["label"] == "s5"
    delete(trained, "s5")
    assert candidates(trained, orl["s5"][0]) == {"s6", "s10", "s11"}
    cleaned(trained)
    assert candidates(trained, orl["s5"][0]) == {"s6", "s10", "s11"}
    assert [trained.identify(orl[label][0])["label"] for label in ("s5", "s6")] == [None, "s6"]


def test_the_active_model_is_refitted_and_older_ones_are_dropped(trained):
    old = trained.train(method="lda_gsvd", components=3)
    delete(trained, "s5")
    cleaned(trained)
    _, refit = trained.get("/models")["items"]
    assert refit["id"] != old["id"]
    assert (refit["active"], refit["spec"]) == (True, old["spec"])
    assert (refit["people"], refit["faces"], refit["components"]) == (3, 15, 2)


def test_a_model_that_never_saw_the_face_stays(trained, orl):
    before = trained.get("/models")
    face = trained.enrol("s12", orl["s12"][0])
    assert trained.identify(orl["s12"][0])["label"] == "s12"
    assert trained.call("DELETE", f"/faces/{face['id']}").status_code == 204
    assert "s12" not in candidates(trained, orl["s12"][0])
    assert trained.get()["cleanup"] == "idle"
    assert trained.get("/models") == before
    assert trained.get(f"/people/{face['person_id']}")["face_count"] == 0


def test_the_builtin_model_takes_over_when_no_refit_is_possible(trained, orl):
    for label in ("s5", "s6", "s10"):
        delete(trained, label)
    cleaned(trained)
    [builtin] = trained.get("/models")["items"]
    assert builtin["active"]
    assert_problem(trained.send("/identify", orl["s11"][0]), 409, "weights_unavailable")


def test_a_face_deleted_during_training_does_not_stay_in_the_model(enrolled, orl):
    enrolled.enrol_all({label: photos[:4] for label, photos in orl.items()})
    path = start_slow_training(enrolled)
    eventually(lambda: enrolled.get(path)["progress"])
    delete(enrolled, "s5")
    assert enrolled.get(path)["people"] is None
    cleaned(enrolled)
    assert enrolled.call("GET", path).status_code == 404
    assert enrolled.get("/models")["items"][-1]["people"] == 12


def test_an_emptied_gallery_says_so_until_it_is_cleaned(trained, server, orl):
    busy = server.new_gallery()
    busy.enrol_all(orl)
    busy.train(method="pca", crop=[128, 128], shifts=True, wait=0)  # holds up the cleaning
    for label in ("s5", "s6", "s10", "s11"):
        delete(trained, label)
    face = trained.identify(orl["s5"][0])
    assert (face["impostor"], face["reason"], face["candidates"]) == (True, "empty_gallery", [])
    assert trained.get()["cleanup"] == "queued"
    busy.call("DELETE")
    cleaned(trained)


def test_a_label_and_its_metadata_are_off_the_disk_when_the_call_returns(tmp_path, orl):
    def on_disk():
        stored = server.stored_bytes()
        return [trace in stored for trace in (b"Zenobia", b"zenobia", b"Palmyra")]

    with Server(tmp_path) as server:
        gallery = Gallery(server)
        into = gallery.enrol("Ada", orl["s5"][0], metadata='{"note": ""}')["person_id"]
        for method, path, body in (
            ("DELETE", "/people/{}", None),
            ("PATCH", "/people/{}", {"label": "Grace", "metadata": {}}),
            ("POST", "/people/{}/merge", {"into": into}),
            ("DELETE", "", None),
        ):
            face = gallery.enrol("Zenobia", orl["s10"][0], metadata='{"note": "Palmyra"}')
            assert on_disk() == [True] * 3
            gallery.call(method, path.format(face["person_id"]), json=body).raise_for_status()
            assert on_disk() == [False] * 3
