"""A caller of CompreFace's API, and the verdicts that its clients draw from the replies."""

from base64 import b64encode
from typing import Any

import httpx

from benchmarks.server import Gallery

DOUBLE_TAKE_MIN_AREA = 10_000


class Api:
    """With a new key for the gallery. A path with no leading slash is under recognition/."""

    def __init__(self, gallery: Gallery, role: str = "admin") -> None:
        self.gallery = gallery
        made = gallery.server.client.post("/v1/keys", json={"role": role, "gallery": gallery.name})
        self.key, self.key_id = made.json()["key"], made.json()["id"]

    def call(
        self, method: str, path: str, key: str | None = None, **options: Any
    ) -> httpx.Response:
        url = f"/api/v1{path}" if path.startswith("/") else f"/api/v1/recognition/{path}"
        headers = {"x-api-key": self.key if key is None else key, **options.pop("headers", {})}
        client = self.gallery.server.client
        request = client.build_request(method, url, headers=headers, **options)
        del request.headers["authorization"]
        return client.send(request)

    def send(self, path: str, image: bytes, **query: Any) -> httpx.Response:
        return self.call("POST", path, files={"file": ("face.jpg", image)}, params=query)

    def send_base64(self, path: str, image: bytes, **query: Any) -> httpx.Response:
        return self.call("POST", path, json={"file": b64encode(image).decode()}, params=query)

    def add(self, subject: str, image: bytes) -> str:
        return self.send("faces", image, subject=subject).raise_for_status().json()["image_id"]

    def recognize(self, image: bytes, **query: Any) -> list[Any]:
        reply = self.send("recognize", image, **query)
        return [] if reply.json().get("code") == 28 else reply.raise_for_status().json()["result"]

    def verify(self, source: bytes, target: bytes, **query: Any) -> httpx.Response:
        files = {"source_image": ("a.jpg", source), "target_image": ("b.jpg", target)}
        return self.call("POST", "/verification/verify", files=files, params=query)


def accepted(similarity: float) -> bool:
    """The verdict, on which clients agree since no similarity lies between their thresholds."""
    if 0.4 <= similarity < 0.6 or not 0 <= similarity <= 1:
        raise ValueError(f"A similarity of {similarity} carries no verdict")
    return similarity >= 0.6


def name_of(face: dict[str, Any]) -> str | None:
    best = next(iter(face["subjects"]), None)
    return best["subject"] if best and accepted(best["similarity"]) else None


def area(face: dict[str, Any]) -> int:
    box = face["box"]
    return (box["x_max"] - box["x_min"]) * (box["y_max"] - box["y_min"])
