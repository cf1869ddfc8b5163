"""What holds for every route: error documents and OpenAPI."""

import base64
import re

import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from benchmarks.datasets import Photo, encode
from benchmarks.server import Gallery
from facespace_models import METHODS
from tests.helpers import assert_problem, noise

SOME_ID = "00000000-0000-4000-8000-000000000000"


@pytest.fixture(scope="module")
def document(server):
    return httpx.get(f"{server.url}/openapi.json").json()


@pytest.fixture(scope="module")
def operations(document):
    return [
        (verb.upper(), path, operation)
        for path, verbs in document["paths"].items()
        for verb, operation in verbs.items()
    ]


@pytest.fixture(scope="module")
def scratch(server, orl):
    gallery = server.new_gallery()
    gallery.enrol_all({label: orl[label][:2] for label in ("s5", "s6")})
    gallery.train()
    return gallery


def filled(path, gallery="default"):
    return re.sub(r"\{\w+\}", SOME_ID, path.replace("{gallery}", gallery))


def test_no_route_ignores_an_unknown_query_parameter(server, operations):
    for verb, path, _ in operations:
        if path.startswith("/v1"):
            response = server.client.request(verb, filled(path), params={"treshold": 1})
            assert_problem(response, 422, "unknown_field")


def test_transport_errors_are_problem_documents(server, gallery):
    assert_problem(server.client.get("/v1/nothing"), 404, "not_found")
    assert_problem(gallery.call("GET", "/train"), 405, "method_not_allowed")
    assert_problem(gallery.call("GET", "/people/Ada"), 422, "invalid_request", "UUID")
    assert_problem(gallery.call("GET", "/people?limit=0"), 422, "invalid_request", "limit")
    assert_problem(Gallery(server, "a b").call("PUT"), 422, "invalid_request", "gallery")
    for body in (b"{", b"[]", b"[" * 100_000, b'{"label": "\\ud800"}', noise(0).data):
        assert_problem(gallery.call("POST", "/enroll", content=body), 400, "malformed_body")
    broken = {"content-type": "multipart/form-data"}
    assert_problem(gallery.call("POST", "/enroll", headers=broken), 400, "malformed_body")
    path_for_file = gallery.call("POST", "/identify", files={"image": (None, "photo.jpg")})
    assert_problem(path_for_file, 422, "invalid_request", "image=@")
    twice = gallery.call("POST", "/identify", files=[("image", b"a"), ("image", b"b")])
    assert_problem(twice, 422, "invalid_request", "twice")


def test_a_large_body_is_refused_with_or_without_a_length(gallery):
    for content in (b" " * 2_000_000, (b" " * 100_000 for _ in range(20))):
        assert_problem(gallery.call("POST", "/train", content=content), 413, "body_too_large")


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e308, 1e308) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner),
    max_leaves=6,
)


@pytest.mark.parametrize("path", ["/enroll", "/identify", "/verify", "/train", "/evaluate"])
@given(data=st.data())
def test_no_value_of_any_field_causes_a_server_error(scratch, document, path, data):
    schemas = document["components"]["schemas"]
    if path == "/train":
        schema = data.draw(
            st.sampled_from([s for n, s in schemas.items() if n.startswith("Train")])
        )
        body = {"method": schema["properties"]["method"]["const"], "crop": [16, 16], "wait": 5}
    elif path == "/evaluate":
        body = {"specs": [{"method": "none", "crop": [16, 16]}], "wait": 5}
        schema = {"properties": ["specs", "protocol"]}
        name = data.draw(st.sampled_from(list(schemas["ProtocolFields"]["properties"])))
        body["protocol"] = {"splits": 1, name: data.draw(json_values)}
        assert scratch.call("POST", path, json=body).status_code < 500
    else:
        body = {"image": base64.b64encode(noise(0).data).decode(), "cropped": True}
        body |= {} if path == "/identify" else {"label": "s5"}
        content = document["paths"]["/v1/galleries/{gallery}" + path]["post"]["requestBody"]
        schema = content["content"]["application/json"]["schema"]
    names = list(schema["properties"])
    if path == "/train":  # a training takes time, so each example tries a few of its many fields
        names = data.draw(st.lists(st.sampled_from(names), min_size=5, max_size=5, unique=True))
    for name in names:
        response = scratch.call("POST", path, json={**body, name: data.draw(json_values)})
        assert response.status_code < 500


@pytest.mark.parametrize("file_format", ["JPEG", "PNG", "GIF", "TIFF", "WEBP", "BMP", "PPM"])
@given(st.lists(st.tuples(st.integers(0, 199), st.integers(0, 255)), min_size=1, max_size=4))
def test_no_damage_to_a_file_causes_a_server_error(scratch, file_format, damage):
    data = bytearray(encode(noise(0).open(), file_format))
    for position, value in damage:
        data[position] = value
    assert scratch.send("/identify", Photo(bytes(data))).status_code in (200, 413, 422)


def test_the_openapi_document_is_complete(server, document, operations):
    schemas = document["components"]["schemas"]
    text = server.client.get("/openapi.json").text
    assert set(re.findall(r'"\$ref":"([^"]+)"', text)) == {
        f"#/components/schemas/{name}" for name in schemas
    }
    assert "HTTPValidationError" not in schemas
    for verb, _, operation in operations:
        assert operation["summary"]
        assert operation["description"]
        if verb in ("POST", "PUT", "PATCH") and operation["operationId"] != "restore_gallery":
            assert operation["requestBody"]["content"]["application/json"]["examples"]
    for schema in schemas.values():
        assert all(
            "description" in each or "$ref" in each for each in schema["properties"].values()
        )


def test_the_documented_examples_are_well_formed(server, gallery, operations):
    for verb, path, operation in operations:
        content = operation.get("requestBody", {}).get("content", {})
        for example in content.get("application/json", {}).get("examples", {}).values():
            target = filled(path, gallery.get()["name"])
            reply = server.client.request(verb, target, json=example["value"]).json()
            assert reply.get("code") not in ("invalid_request", "unknown_field", "internal_error")


def test_the_methods_are_listed_with_their_options(server):
    listed = {each["name"]: each for each in server.client.get("/v1/methods").json()["items"]}
    assert list(listed) == [*METHODS, "auto"]
    assert listed["polynomial_pca"]["features"] == ["pixels"]
    assert listed["kpca"]["options"]["kernel"]["enum"] == ["polynomial", "gaussian"]
    assert listed["rlda"]["options"]["shrinkage"]["maximum"] == 1


@pytest.mark.sqlite
def test_the_interactive_docs_enrol_and_identify_without_the_internet(
    browser, server, trained, orl
):
    requested = []
    with browser.new_page() as page:
        page.on("request", lambda request: requested.append(request.url))
        page.goto(f"{server.url}/docs")
        page.get_by_role("button", name="Authorize").first.click()
        page.locator(".modal-ux input").fill(server.key)
        page.locator(".modal-ux .authorize").click()
        page.locator(".modal-ux .btn-done").click()
        file = {"name": "face.pgm", "mimeType": "image/x-pgm", "buffer": orl["s12"][0].data}
        for call, fields, reply in (
            ("enroll", {"label": "Ada"}, '"person_created": true'),
            ("identify", {}, '"impostor": false'),
        ):
            form = page.locator(f"#operations-Recognition-{call}")
            form.locator(".opblock-summary-control").click()
            form.get_by_role("button", name="Try it out").click()
            form.locator("input[type=file]").set_input_files(file)
            form.locator("[data-property-name=cropped] select").select_option("true")
            for name, value in {"gallery": trained.get()["name"], **fields}.items():
                form.get_by_placeholder(name).fill(value)
            form.get_by_role("button", name="Execute").click()
            expect(form.locator(".live-responses-table")).to_contain_text(reply)
    assert all(url.startswith((server.url, "data:")) for url in requested)
