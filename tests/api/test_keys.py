from pathlib import Path

from tests.helpers import assert_problem


def new_key(server, **grant):
    made = server.client.post("/v1/keys", json=grant).json()
    return made, {"Authorization": f"Bearer {made['key']}"}


def test_a_key_is_shown_once_stored_hashed_and_revoked_at_once(server, cluster):
    made, headers = new_key(server, name="Back office", role="Admin")
    assert server.client.get("/v1/methods", headers=headers).status_code == 200
    listed = server.client.get("/v1/keys", params={"limit": 1000}).json()["items"]
    assert {name: value for name, value in made.items() if name != "key"} in listed
    if cluster is None:
        assert made["key"].encode() not in b"".join(map(Path.read_bytes, server.data_dir.iterdir()))

    assert server.client.delete(f"/v1/keys/{made['id']}").status_code == 204
    assert_problem(server.client.get("/v1/methods", headers=headers), 401, "unauthorized")
    assert_problem(server.client.delete(f"/v1/keys/{made['id']}"), 404, "key_not_found")


def test_a_bound_key_sees_one_gallery_and_ends_with_it(server, gallery):
    _, headers = new_key(server, role="admin", gallery=gallery.name)
    listed = server.client.get("/v1/galleries", headers=headers).json()["items"]
    assert [each["name"] for each in listed] == [gallery.name]
    gallery.call("DELETE")
    gallery.call("PUT")
    assert_problem(gallery.call("GET", headers=headers), 401, "unauthorized")
    assert_problem(server.client.post("/v1/keys", json={"gallery": "x"}), 404, "gallery_not_found")


def test_an_identify_key_can_only_tighten_and_sees_only_who_is_named(server, trained, orl):
    def ask(path, photo, **fields):
        form = {"files": {"image": photo.data}, "data": {"cropped": "true", **fields}}
        return trained.call("POST", path, headers=headers, **form).json()

    _, headers = new_key(server)
    stranger, known = orl["s35"][0], orl["s6"][1]
    assert trained.identify(stranger, threshold=2)["label"]
    for loose in ({"threshold": 2}, {"false_accept_rate": 0.9}):
        [face] = ask("/identify", stranger, **loose)["faces"]
        assert (face["label"], face["candidates"]) == (None, [])
        assert face["threshold"] == trained.identify(stranger)["threshold"]
        assert ask("/verify", stranger, label="s6", **loose)["match"] is False
    [face] = ask("/identify", known, threshold=0.1)["faces"]
    assert (face["threshold"], [each["label"] for each in face["candidates"]]) == (0.1, ["s6"])
