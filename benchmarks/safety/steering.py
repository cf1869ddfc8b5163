"""Schemathesis's hooks. Random ids and images would end in a 404 or a 422 before any real work."""

import base64
import os
import random
from functools import cache
from pathlib import Path

import httpx
import schemathesis

from benchmarks.safety.findings import own_face

_GALLERY = "/v1/galleries/steered"
_STEERED_SHARE = 0.8
_ALTERING = ("delete_", "restore_", "merge_", "train_", "evaluate_", "put_")
_SMALL = {"method": "pca", "crop": [16, 20]}

schemathesis.serializer.alias("application/zip", "application/octet-stream")

_rng = random.Random(0)
_client = httpx.Client(
    base_url=os.environ["FACESPACE_URL"],
    headers={"Authorization": f"Bearer {os.environ['FACESPACE_API_KEY']}"},
    timeout=60,
    trust_env=False,
)


def _call(method: str, path: str, **options: object) -> httpx.Response:
    return _client.request(method, _GALLERY + path, **options).raise_for_status()


@cache
def _archive() -> bytes:
    _call("PUT", "")
    for number in range(8):
        photo = own_face(number // 2, number % 2)
        _call("POST", "/enroll", files={"image": photo.data}, data={"label": str(number // 2)})
    _call("POST", "/train", json={**_SMALL, "activate": False})
    return _call("GET", "/export").content


@cache
def _restore() -> None:
    """This also ends the jobs that earlier cases began."""
    _call("POST", "/restore?replace=true", content=_archive())


def _real_id(name: str) -> str:
    if name == "evaluation_id":
        body = {"specs": [_SMALL], "protocol": {"splits": 1}}
        return _call("POST", "/evaluate", json=body).json()["id"]
    if name == "key_id":
        return _client.post("/v1/keys").json()["id"]
    path = {"model_id": "/models", "face_id": "/faces"}.get(name, "/people")
    return _rng.choice(_call("GET", path).json()["items"])["id"]


def _steer_body(case: schemathesis.Case) -> None:
    if case.media_type == "application/zip":
        case.body = _archive()
    if not isinstance(case.body, dict):
        return
    face = own_face(_rng.randrange(6)).data
    for name in case.body.keys() & {"image", "other"}:
        case.body[name] = base64.b64encode(face).decode() if "json" in case.media_type else face
    for name in case.body.keys() & {"person_id", "into"}:
        case.body[name] = _real_id(name)


@schemathesis.hook
def before_call(context: object, case: schemathesis.Case, kwargs: object) -> None:
    if isinstance(case.body, dict) and case.operation.path.endswith(("train", "evaluate")):
        wait = case.body.get("wait", 1)
        case.body["wait"] = min(wait, 0.3) if type(wait) in (int, float) else wait
    if _rng.random() < _STEERED_SHARE:
        _restore()
        for name in case.path_parameters or ():
            case.path_parameters[name] = "steered" if name == "gallery" else _real_id(name)
        _steer_body(case)


@schemathesis.hook
def after_call(context: object, case: schemathesis.Case, response: schemathesis.Response) -> None:
    name = case.operation.definition.raw["operationId"]
    with Path("replies").open("a") as replies:
        print(name, response.status_code, file=replies)
    if response.status_code < 300 and (name.startswith(_ALTERING) or case.method == "DELETE"):
        _restore.cache_clear()
