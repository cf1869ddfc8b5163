"""The archive of a gallery: an uncompressed ZIP whose comment is the digest of all before it.

ZIP's own checksums cover the members but not the directory that lists them.
"""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Annotated, Any, Literal
from zipfile import ZIP_STORED, ZipFile

from pydantic import BaseModel, ConfigDict, Field

from facespace.errors import InvalidError, UnavailableError
from facespace.settings import Settings
from facespace.vision.embed import Flaw
from facespace.vision.frames import Point
from facespace.vision.locate import Eyes, Located

VERSION = 1
MANIFEST, PEOPLE, FACES = "manifest.json", "people.jsonl", "faces.jsonl"

_SEAL = b"facespace sha256:"
_DIGEST_LENGTH = 64
_SUFFIXES = {"image/jpeg": "jpg", "image/png": "png"}

Id = Annotated[str, Field(pattern=r"^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$")]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, ser_json_bytes="base64", val_json_bytes="base64")


class _Row(_Record):
    id: Id
    created_at: float = Field(ge=0, lt=1e10)


class PersonRecord(_Row):
    label: str = Field(pattern=r"^[^\x00]+$")
    metadata: dict[str, Any]


class Landmarks(_Record):
    eyes: Eyes
    landmarks: Annotated[tuple[Point, ...], Field(min_length=5, max_length=5)] | None = None
    missing: float = Field(default=0, ge=0, le=1)


class FaceRecord(_Row):
    """Embeddings come from the crop before it was compressed, so they cannot be made again."""

    person_id: Id
    located: Located
    digest: str = Field(pattern=r"^[0-9a-f]{64}$")
    flaw: Flaw | None
    media_type: Literal["image/jpeg", "image/png"]
    landmarks: Landmarks | None
    features: dict[str, bytes]


class ModelRecord(_Row):
    """`fit.last_seq` counts the archive's faces. A model in `training` is a spec to fit anew."""

    status: Literal["builtin", "ready", "training"]
    spec: dict[str, Any] | None
    fit: dict[str, Any] | None = None
    error: dict[str, Any] | None = None
    arrays: list[Annotated[str, Field(max_length=64)]] = []
    faces: list[Id] = []


class SettingsRecord(_Record):
    false_accept_rate: Annotated[float, Field(gt=0, lt=1)] | None = None
    min_face_size: Annotated[int, Field(ge=1, le=100_000)] | None = None


class Header(_Record):
    """What the manifest of every version begins with."""

    format: Literal["facespace gallery"] = "facespace gallery"
    version: int = Field(default=VERSION, ge=1)


class Manifest(Header):
    written_by: str
    gallery: str
    revision: int
    settings: SettingsRecord
    people: int
    faces: int
    active_model_id: Id | None
    models: list[ModelRecord]


def crop_name(face_id: str, media_type: str) -> str:
    return f"crops/{face_id}.{_SUFFIXES[media_type]}"


def array_name(model_id: str, name: str) -> str:
    return f"models/{model_id}/{name}.npy"


@contextmanager
def scratch_file(settings: Settings) -> Iterator[IO[bytes]]:
    """It lies in the private data folder and has no name, so not even a crash leaves it behind."""
    try:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryFile(dir=settings.data_dir) as file:
            yield file
    except OSError as error:
        raise UnavailableError(
            "storage_unavailable",
            f"The data folder cannot hold the archive: {error.strerror}. Nothing was changed.",
        ) from error


@contextmanager
def writing(file: IO[bytes]) -> Iterator[ZipFile]:
    with ZipFile(file, "w") as archive:
        archive.comment = _SEAL + bytes(_DIGEST_LENGTH)
        yield archive
    file.write(_digest(file))


def opened(file: IO[bytes]) -> ZipFile:
    """Refuse an archive in which any byte has changed."""
    size = file.seek(0, os.SEEK_END)
    if size < _DIGEST_LENGTH or _digest(file) != file.read():
        raise damaged("its checksum does not match")
    archive = ZipFile(file)
    members = archive.infolist()
    if any(each.compress_type != ZIP_STORED for each in members):
        raise damaged("it is compressed")
    if sum(each.compress_size for each in members) > size:
        raise damaged("its members overlap")
    return archive


def damaged(why: str) -> InvalidError:
    return InvalidError(
        "damaged_archive",
        f"This is not a whole Facespace archive: {why}. Nothing was changed. Send the file "
        "exactly as export wrote it.",
    )


def _digest(file: IO[bytes]) -> bytes:
    """Of all but the digest's own place, where it leaves the file's position."""
    left, digest = file.seek(0, os.SEEK_END) - _DIGEST_LENGTH, hashlib.sha256()
    file.seek(0)
    while block := file.read(min(left, 1 << 20)):
        digest.update(block)
        left -= len(block)
    return digest.hexdigest().encode()
