"""The calls on one gallery."""

import json
import os
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from io import BytesIO
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

import httpx

from facespace.client import replies
from facespace.client.connection import ApiError, Connection, segment

Image = bytes | str | PathLike[str]
"""A file's content, or its path."""
Progress = Callable[[float], None]

_UNHURRIED = httpx.Timeout(None, connect=10)  # the server is silent while it works on an archive


class Locating(TypedDict, total=False):
    eyes: replies.Eyes | None
    cropped: bool
    select: replies.Select | None
    min_face_size: int | None


class Probing(Locating, total=False):
    false_accept_rate: float | None
    threshold: float | None


class Gallery:
    def __init__(self, connection: Connection, name: str) -> None:
        self.name = name
        self._server = connection
        self._path = f"/v1/galleries/{segment(name)}"

    def create(self, **settings: float | None) -> replies.GalleryInfo:
        """Safe to repeat. It changes only the settings given."""
        return replies.GalleryInfo(**self._server.call("PUT", self._path, json=settings))

    def info(self) -> replies.GalleryInfo:
        return replies.GalleryInfo(**self._server.call("GET", self._path))

    def delete(self) -> None:
        self._server.call("DELETE", self._path)

    def enrol(
        self,
        image: Image,
        label: str,
        metadata: Mapping[str, Any] | None = None,
        **where: Unpack[Locating],
    ) -> replies.Enrolled:
        response = self._send("/enroll", image, label=label, metadata=metadata, **where)
        return replies.Enrolled(**response.json(), created=response.status_code == 201)

    def identify(self, image: Image, **options: Unpack[Probing]) -> replies.Identified:
        return replies.Identified(**self._send("/identify", image, **options).json())

    def verify(self, image: Image, label: str, **options: Unpack[Probing]) -> replies.Verified:
        return replies.Verified(**self._send("/verify", image, label=label, **options).json())

    def people(self, search: str | None = None) -> Iterator[replies.Person]:
        items = self._server.items(f"{self._path}/people", search=search)
        return (replies.Person(**item) for item in items)

    def person(self, label: str) -> replies.Person | None:
        items = self._server.items(f"{self._path}/people", label=label)
        return next((replies.Person(**item) for item in items), None)

    def rename(self, person_id: str, label: str) -> replies.Person:
        path = self._at("people", person_id)
        return replies.Person(**self._server.call("PATCH", path, json={"label": label}))

    def merge(self, person_id: str, into: str) -> replies.Person:
        path = self._at("people", person_id) + "/merge"
        return replies.Person(**self._server.call("POST", path, json={"into": into}))

    def delete_person(self, person_id: str) -> None:
        self._server.call("DELETE", self._at("people", person_id))

    def faces(self, person_id: str | None = None) -> Iterator[replies.Face]:
        items = self._server.items(f"{self._path}/faces", person_id=person_id)
        return (replies.Face(**item) for item in items)

    def delete_face(self, face_id: str) -> None:
        self._server.call("DELETE", self._at("faces", face_id))

    def models(self) -> list[replies.Model]:
        return [replies.Model(**item) for item in self._server.items(f"{self._path}/models")]

    def activate(self, model_id: str) -> replies.Model:
        path = self._at("models", model_id)
        return replies.Model(**self._server.call("PATCH", path, json={"active": True}))

    def train(self, *, progress: Progress | None = None, **options: Any) -> replies.Model:
        """Wait for the model. `options` are the fields of a train request."""
        started = self._server.call("POST", f"{self._path}/train", json={**options, "wait": 0})
        return self._finished("models", replies.Model(**started), progress)

    def evaluate(
        self,
        specs: Sequence[Mapping[str, Any]] = (),
        *,
        progress: Progress | None = None,
        **protocol: float | None,
    ) -> replies.Evaluation:
        """Wait for the results. With no spec, the active model's is measured."""
        body = {"specs": list(specs) or None, "protocol": protocol, "wait": 0}
        started = self._server.call("POST", f"{self._path}/evaluate", json=body)
        return self._finished("evaluations", replies.Evaluation(**started), progress)

    def export(self, path: str | PathLike[str]) -> None:
        """The file appears only once it is whole, and only its owner can read it."""
        target = Path(path)
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".facespace") as folder:
            draft = Path(folder, "archive")
            draft.touch(mode=0o600)
            with (
                self._server.stream("GET", f"{self._path}/export", timeout=_UNHURRIED) as response,
                draft.open("wb") as file,
            ):
                file.writelines(response.iter_bytes())
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)

    def restore(self, path: str | PathLike[str], *, replace: bool = False) -> replies.GalleryInfo:
        """Wait too for a model that the archive holds only as a spec to fit."""
        with Path(path).open("rb") as file:
            options = {"content": file, "params": {"replace": replace}, "timeout": _UNHURRIED}
            self._server.call("POST", f"{self._path}/restore", **options)
        for model in self.models():
            with suppress(ApiError):  # as after a deletion, the built-in model then takes over
                self._finished("models", model, None)
        return self.info()

    def _at(self, kind: str, item_id: str) -> str:
        return f"{self._path}/{kind}/{segment(item_id)}"

    def _send(self, call: str, image: Image, **fields: object) -> httpx.Response:
        form = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in fields.items()
            if value is not None
        }
        with BytesIO(image) if isinstance(image, bytes) else Path(image).open("rb") as file:
            files = {"image": ("image", file)}  # a file's name can be a person's
            return self._server.send("POST", self._path + call, files=files, data=form)

    def _finished[AnyJob: replies.Job](
        self, kind: str, job: AnyJob, progress: Progress | None
    ) -> AnyJob:
        began = time.monotonic()
        while job.status in ("training", "running"):
            if progress:
                progress(job.progress or 0)
            time.sleep(min(0.02 + (time.monotonic() - began) / 20, 0.5))
            job = type(job)(**self._server.call("GET", self._at(kind, job.id)))
        if job.error:
            raise ApiError(**job.error.model_dump())
        return job
