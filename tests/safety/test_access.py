"""Every route in the application's own table, against every kind of key."""

import re
from uuid import uuid4

import httpx
import pytest
from fastapi.routing import iter_route_contexts

from facespace.api.app import with_routes
from tests.helpers import assert_problem

OPEN = {"/", "/console/{name}", "/healthz", "/readyz"}
OPEN |= {"/docs", "/docs/oauth2-redirect", "/openapi.json", "/static-offline-docs"}
COMPREFACE = {"/api/v1", "//api/v1"}  # tests/compreface/test_protocol.py goes through its table
ROUTES = [
    (method, route.path, route.name)
    for route in iter_route_contexts(with_routes().routes)
    if route.path not in OPEN | COMPREFACE
    for method in route.methods
]
EVERY = {name for _, _, name in ROUTES}
OF_THE_SERVER = {"create_key", "list_keys", "revoke_key", "get_metrics"}
LOOKING = {"identify", "verify", "detect", "preview"}


def replies(server, header, gallery="default"):
    """The stray query stops each call that is let in before it does harm."""
    with httpx.Client(base_url=server.url, headers=header and {"Authorization": header}) as client:
        for method, path, name in ROUTES:
            filled = re.sub(r"\{\w+\}", str(uuid4()), path.replace("{gallery}", gallery))
            yield name, client.request(method, f"{filled}?typo", content=b"{")


def allowed(server, name, **grant):
    key, passed = server.client.post("/v1/keys", json=grant).json()["key"], set()
    for route, reply in replies(server, f"Bearer {key}", name):
        if reply.status_code == 403:
            assert_problem(reply, 403, "forbidden")
        else:
            assert reply.status_code == (200 if route == "get_metrics" else 422)
            passed.add(route)
    return passed


def test_the_document_shows_each_of_these_routes_with_its_key(server):
    paths = server.client.get("/openapi.json").json()["paths"].values()
    assert {
        op["operationId"] for path in paths for op in path.values() if "security" in op
    } == EVERY


@pytest.mark.parametrize(
    "header", [None, b"Bearer", b"Bearer wrong", b"Bearer \xff", b"Basic YQ==", "revoked"]
)
def test_every_route_refuses_a_missing_wrong_or_revoked_key(server, header):
    if header == "revoked":
        key = server.client.post("/v1/keys", json={"role": "admin"}).json()
        server.client.delete(f"/v1/keys/{key['id']}").raise_for_status()
        header = f"Bearer {key['key']}"
    for _, reply in replies(server, header):
        assert_problem(reply, 401, "unauthorized", "Bearer")
        assert reply.headers["www-authenticate"] == "Bearer"


def test_every_route_refuses_a_weaker_key(server):
    assert allowed(server, "default") == LOOKING
    assert allowed(server, "default", role="enrol") == LOOKING | {"enroll", "align"}
    assert allowed(server, "default", role="monitor") == {"get_metrics"}
    assert allowed(server, "default", role="admin") == EVERY


def test_every_route_refuses_the_key_of_another_gallery(server, gallery):
    bound, storeless = {"gallery": gallery.name}, {"detect", "preview"}
    assert allowed(server, gallery.name.upper(), role="admin", **bound) == EVERY - OF_THE_SERVER
    lists = {"list_methods", "list_galleries"}
    assert allowed(server, "default", role="admin", **bound) == storeless | lists
    assert allowed(server, "default", role="enrol", **bound) == storeless
    assert allowed(server, "default", **bound) == storeless
    refused = server.client.post("/v1/keys", json={"role": "monitor", **bound})
    assert_problem(refused, 422, "invalid_request", "Leave gallery out")


def test_an_id_opens_nothing_through_another_gallery(server, trained):
    ids = {
        "person_id": trained.get("/people")["items"][0]["id"],
        "face_id": trained.get("/faces")["items"][0]["id"],
        "model_id": trained.get()["active_model_id"],
        "evaluation_id": trained.evaluate({"method": "pca"}, splits=1)["id"],
    }
    bodies = {
        "merge_person": {"into": ids["person_id"]},
        "move_face": {"person_id": ids["person_id"]},
        "activate_model": {"active": True},
        "map_probe": {"image": "AAAA"},
    }
    for method, path, name in ROUTES:
        if any(f"{{{each}}}" in path for each in ids):
            target = path.format(gallery="default", **ids)
            assert server.client.request(method, target, json=bodies.get(name)).status_code == 404
