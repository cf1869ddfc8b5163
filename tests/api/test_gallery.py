"""Galleries, people and faces as resources."""

import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.server import Gallery
from tests.helpers import assert_problem, contents, noise, person_id


def all_pages(server, path):
    while path:
        page = server.client.get(path).json()
        yield page["items"]
        path = page["next"]


def test_put_creates_once_and_keeps_what_it_does_not_name(server):
    gallery = Gallery(server, "Front-Door")
    assert_problem(gallery.call("GET"), 404, "gallery_not_found", "PUT")
    assert gallery.call("PUT", json={"false_accept_rate": 0.002}).status_code == 201
    gallery.enrol("Ada", noise(0))
    before = contents(gallery)
    assert Gallery(server, "front-door").call("PUT").status_code == 200
    assert contents(gallery) == before
    assert before[0]["false_accept_rate"] == 0.002
    assert gallery.call("PUT", json={"false_accept_rate": None}).json()["false_accept_rate"] is None
    names = [each["name"] for page in all_pages(server, "/v1/galleries?limit=1") for each in page]
    assert {"default", "front-door"} <= set(names)


def test_galleries_do_not_see_each_other(server, trained):
    other = server.new_gallery()
    for kind in ("people", "faces", "models"):
        path = f"/{kind}/{trained.get(f'/{kind}')['items'][-1]['id']}"
        assert [other.call(verb, path).status_code for verb in ("GET", "DELETE")] == [404, 404]
    ada = person_id(trained, "s5")
    assert other.get("/faces", person_id=ada)["items"] == []
    assert other.send("/enroll", noise(0), person_id=ada).status_code == 404


def test_lists_page_by_fifty_and_keep_their_filter(gallery):
    ids = [gallery.enrol("ab"[seed % 2], noise(seed))["id"] for seed in range(53)]
    pages = list(all_pages(gallery.server, f"{gallery.path}/faces"))
    assert [[face["id"] for face in page] for page in pages] == [ids[:50], ids[50:]]
    for query in ("label=A", f"person_id={person_id(gallery, 'a')}"):
        pages = all_pages(gallery.server, f"{gallery.path}/faces?{query}&limit=9")
        assert [face["id"] for page in pages for face in page] == ids[::2]


def test_deleting_between_pages_skips_nobody(gallery):
    ids = [gallery.enrol(str(seed), noise(seed))["person_id"] for seed in range(7)]
    seen = []
    for page in all_pages(gallery.server, f"{gallery.path}/people?limit=2"):
        seen += [person["id"] for person in page]
        gallery.call("DELETE", f"/people/{page[-1]['id']}")
    assert seen == ids


@pytest.mark.parametrize(
    "label",
    ["[test]", "AC/DC", "a%2Fb", "김민준", "👩‍🔬", "'; DROP TABLE people; --", "007", "Straße"],
)
def test_any_label_can_be_enrolled_renamed_and_deleted(gallery, label):
    assert gallery.enrol(label, noise(0))["label"] == label
    path = f"/people/{person_id(gallery, label)}"
    assert gallery.call("PATCH", path, json={"label": label * 2}).json()["label"] == label * 2
    assert gallery.call("DELETE", path).status_code == 204
    assert gallery.get("/people")["items"] == []


@given(st.text(st.characters(categories=["L", "M", "N", "P", "S"]), min_size=1, max_size=12))
def test_labels_match_across_normal_forms_and_keep_their_first_spelling(server, label):
    gallery = server.new_gallery()
    first = gallery.enrol(f" x{label} ", noise(0))
    for form in ("NFC", "NFD", "NFKC"):
        again = gallery.enrol(unicodedata.normalize(form, f"X{label}"), noise(0))
        assert (again["person_id"], again["label"]) == (first["person_id"], f"x{label}")
    gallery.call("DELETE")


def test_a_rename_shows_at_once_and_cannot_take_a_label_in_use(trained, orl):
    path = f"/people/{person_id(trained, 's5')}"
    assert_problem(trained.call("PATCH", path, json={"label": "S6"}), 409, "label_in_use", "merge")
    for label in ("S5", "Ada"):
        trained.call("PATCH", path, json={"label": label})
        assert trained.identify(orl["s5"][0])["label"] == label


def test_a_merge_keeps_every_face_and_metadata_key(trained, orl):
    gone, kept = (person_id(trained, label) for label in ("s5", "s6"))
    trained.call("PATCH", f"/people/{gone}", json={"metadata": {"a": 1, "b": 1}})
    trained.call("PATCH", f"/people/{kept}", json={"metadata": {"b": 2}})
    path = f"/people/{gone}/merge"
    assert_problem(trained.call("POST", path, json={"into": gone}), 422, "same_person")
    merged = trained.call("POST", path, json={"into": kept}).json()
    assert (merged["label"], merged["face_count"]) == ("s6", 10)
    assert merged["metadata"] == {"a": 1, "b": 2}
    assert trained.call("GET", f"/people/{gone}").status_code == 404
    assert trained.identify(orl["s5"][0])["label"] == "s6"


def test_a_moved_face_answers_for_its_new_owner(trained, orl):
    face = trained.get("/faces", label="s5")["items"][0]
    owner = {"person_id": person_id(trained, "s6")}
    assert trained.call("PATCH", f"/faces/{face['id']}", json=owner).json()["label"] == "s6"
    assert [trained.identify(photo)["label"] for photo in orl["s5"][:2]] == ["s6", "s5"]


def test_people_are_found_by_any_words_of_their_label(gallery):
    labels = ["Åsa Lind", "Lindqvist, Bo", "50% off", "a_b", "axb"]
    faces = [gallery.enrol(label, noise(seed)) for seed, label in enumerate(labels * 2)]

    def found(search):
        return [person["label"] for person in gallery.get("/people", search=search)["items"]]

    assert found("LIND") == labels[:2]
    assert found(" lind  a\u030asa") == labels[:1]
    assert (found("%"), found("_"), found("nobody"), found("")) == (
        ["50% off"],
        ["a_b"],
        [],
        labels,
    )
    first = [person["first_face_id"] for person in gallery.get("/people")["items"]]
    assert first == [face["id"] for face in faces[:5]]
