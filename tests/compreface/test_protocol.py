"""Shapes, codes, paging and keys."""

import re
from base64 import b64encode
from uuid import uuid4

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from benchmarks.compreface_api import Api, name_of
from facespace.api.compreface import embeddings, examples, images
from facespace.api.compreface import subjects as subject_routes
from tests.compreface.replies import refusal, subjects

ROUTES = [
    (*route.methods, re.sub(r"{.*?}", str(uuid4()), route.path), route.name)
    for module in (embeddings, examples, images, subject_routes)
    for route in module.router.routes
]
TO_IDENTIFY = {"recognize", "detect_faces", "verify_example", "verify_images", "verify_embeddings"}


@pytest.mark.sqlite
def test_every_route_refuses_a_missing_revoked_or_weaker_key(gallery):
    revoked, door, desk, admin = (Api(gallery, r) for r in ("admin", "identify", "enrol", "admin"))
    gallery.server.client.delete(f"/v1/keys/{revoked.key_id}").raise_for_status()

    def open_to(api):
        replies = {name: api.call(method, path) for method, path, name in ROUTES}
        return {name for name, r in replies.items() if r.is_success or refusal(r) != (404, 10)}

    for method, path, _ in ROUTES:
        assert refusal(admin.call(method, path, key="")) == (400, 20)
        assert refusal(revoked.call(method, path)) == (404, 10)
    assert open_to(door) == TO_IDENTIFY
    assert open_to(desk) == {*TO_IDENTIFY, "add_example", "add_subject"}
    assert len(open_to(admin)) == len(ROUTES)


def test_a_key_selects_its_gallery_or_else_the_default(api, neural_server, ada):
    example = api.add("Ada", ada[0])
    other = Api(neural_server.new_gallery())
    assert other.call("GET", f"faces/{example}/img").content == b""
    assert other.call("POST", "faces/delete", json=[example]).json() == []
    assert refusal(other.call("DELETE", f"faces/{example}")) == (404, 44)
    assert refusal(other.send(f"faces/{example}/verify", ada[0])) == (404, 44)
    assert other.call("DELETE", "subjects").json() == {"deleted": 0}
    stored = api.gallery.call("GET", f"/faces/{example}/image").content
    assert api.call("GET", f"faces/{example.upper()}/img").content == stored

    name = uuid4().hex
    api.call("POST", "subjects", key=neural_server.key, json={"subject": name})
    people = neural_server.client.get("/v1/galleries/default/people", params={"label": name})
    assert len(people.json()["items"]) == 1
    api.call("DELETE", f"subjects/{name}", key=neural_server.key).raise_for_status()
    assert subjects(api) == ["Ada"]


def test_pages_are_numbered_from_zero_and_deletions_report_what_went(enrolled):
    def page(**query):
        reply = api.call("GET", "faces", params=query).json()
        return reply.pop("faces"), tuple(reply.values())

    api = Api(enrolled)
    everything = api.call("GET", "faces").json()
    faces = everything.pop("faces")
    assert everything == {"page_number": 0, "page_size": 20, "total_pages": 1, "total_elements": 20}
    assert [face["image_id"] for face in faces] == [
        f["id"] for f in enrolled.get("/faces")["items"]
    ]
    assert page(page=2, size=7) == (faces[14:], (2, 7, 3, 20))
    assert page(page=3, size=7) == ([], (3, 7, 3, 20))
    assert page(page=1, size=2, subject="s6") == (faces[7:9], (1, 2, 3, 5))
    assert page(subject="nobody") == ([], (0, 20, 0, 0))

    ids = [face["image_id"] for face in faces[:5]]
    assert api.call("POST", "faces/delete", json=[*ids, str(uuid4()), "x"]).json() == faces[:5]
    assert api.call("DELETE", "faces?subject=nobody").json() == {"deleted": 0}
    assert api.call("PUT", "subjects/S6", json={"subject": "s10"}).json() == {"updated": True}
    assert subjects(api) == ["s5", "s10", "s11"]
    assert page(subject="s10")[1][-1] == 10


def test_a_name_that_got_lost_deletes_nobody(enrolled):
    api = Api(enrolled)
    for path in ("faces", "faces/", "faces?subject=", "faces?subject=+", "faces?name=s5"):
        assert refusal(api.call("DELETE", path)) == (400, 26)
    for path in ("subjects/", "subjects?subject=s5", "subjects/?x"):
        assert refusal(api.call("DELETE", path)) == (400, 35)
    assert refusal(api.call("DELETE", "subjects/%20")) == (404, 42)
    assert api.call("GET", "faces/").json()["total_elements"] == 20


@pytest.mark.sqlite
def test_a_form_and_base64_get_one_reply_and_what_is_unknown_is_ignored(api, ada):
    added = api.send_base64("faces", ada[0], subject="AC/DC")
    assert (added.status_code, added.json()["subject"]) == (201, "AC/DC")
    plain = api.send("recognize", ada[1]).json()
    assert set(plain) == {"result"}
    assert set(plain["result"][0]) == {"box", "subjects"}
    assert name_of(plain["result"][0]) == "AC/DC"
    unknown = {"face_plugins": "age,gender,mask", "threshold": 0, "limit": "", "status": "False"}
    assert api.send_base64("recognize/", ada[1], **unknown).json() == plain
    doubled = f"{api.gallery.server.url}//api/v1/recognition/recognize"
    options = {"files": {"file": ada[1]}, "data": {"x": "y"}, "headers": {"x-api-key": api.key}}
    assert api.gallery.server.client.post(doubled, **options).json() == plain
    # The JavaScript SDK joins an option to the name with a second question mark.
    files = {"file": ada[1]}
    again = api.call("POST", "faces?subject=ac/dc?det_prob_threshold=0.8", files=files)
    assert again.json()["subject"] == "AC/DC"
    assert api.call("DELETE", "subjects/AC%2FDC").json() == {"subject": "AC/DC"}


@pytest.mark.sqlite
def test_each_refusal_has_its_code_and_stores_nothing(api, ada, group):
    def post(path, **options):
        return refusal(api.call("POST", path, **options))

    photo = {"files": {"file": ada[0]}}
    assert post("faces", **photo) == (400, 33)
    assert post("faces?subject=+", **photo) == (400, 26)
    assert post("faces?subject=Ada&det_prob_threshold=1", **photo) == (400, 28)
    assert post("faces?subject=Ada", files={"file": group}) == (400, 31)
    assert post("faces?subject=Ada", files={"image": ada[0]}) == (400, 34)
    assert post("faces?subject=Ada", json={"image": "eA=="}) == (400, 5)
    assert post("faces?subject=Ada", json={"file": "/tmp/ada.jpg"}) == (400, 21)
    assert post("faces?subject=Ada", json={"file": b64encode(b"text").decode()}) == (400, 21)
    assert post("faces?subject=Ada", content=b"{") == (400, 0)
    for option in ("limit=-1", "prediction_count=0", "det_prob_threshold=nan", "status=maybe"):
        assert post(f"recognize?{option}", **photo) == (400, 26)
    for name, code in ((" ", 26), ("x" * 51, 26), (None, 26), ("a;b", 36), ("a/b", 36)):
        assert post("subjects", json={"subject": name}) == (400, code)
    assert post("subjects", content=bytes(2_000_000)) == (413, 26)
    assert refusal(api.call("PUT", "subjects/Ada", json={"subject": "Bo"})) == (404, 42)
    assert refusal(api.call("GET", "recognize")) == (404, 0)
    assert refusal(api.call("GET", f"/static/{api.key}/images/{uuid4()}")) == (404, 0)
    assert subjects(api) == []


_TEXT = st.text(max_size=8) | st.sampled_from(["\0", "9" * 30, "-1", "1e999", "%", "true"])
_NAMES = st.sampled_from(["subject", "page", "size", "limit", "prediction_count", "file", "source"])
_VALUES = st.recursive(_TEXT | st.integers() | st.none(), lambda inner: st.lists(inner, max_size=2))


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=15)
@given(st.dictionaries(_NAMES, _TEXT), st.dictionaries(_NAMES, _VALUES) | _VALUES, _TEXT)
def test_no_input_is_a_fault_of_the_server(api, query, body, step):
    escaped = "".join(f"%{byte:02X}" for byte in step.encode())
    for method, path, _ in ROUTES:
        path = re.sub("[0-9a-f-]{36}", escaped, path)
        reply = api.call(method, path, params=query, json=body)
        assert reply.is_success or refusal(reply)[0] in (400, 404)
