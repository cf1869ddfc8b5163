"""Read an archive, and prove that all of it is usable before any of it is stored."""

import json
from collections.abc import Iterator
from io import BytesIO
from typing import IO
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from facespace.errors import InvalidError
from facespace.services import archives
from facespace.services.archives import FaceRecord, Header, Manifest, ModelRecord, PersonRecord
from facespace.services.specs import Fit, Spec, Strictness
from facespace.storage.people import label_key
from facespace.vision import embed
from facespace.vision.locate import is_stored_crop
from facespace.vision.pixels import MAX_CROP_SIDE, MIN_CROP_SIDE
from facespace_models import FitError
from facespace_models.distances import Distances

# What the parsers, decoders and projections raise for content that they cannot use.
_UNUSABLE = (
    ArithmeticError,
    AttributeError,
    MemoryError,
    RuntimeError,
    BadZipFile,
    EOFError,
    FitError,
    LookupError,
    TypeError,
    ValueError,
)


class ArchiveReader:
    """`ids` holds those of all its people, faces and models."""

    def __init__(self, file: IO[bytes]) -> None:
        self.ids: set[str] = set()
        self._lengths = {embed.KEY: embed.CACHED_BYTES}
        try:
            self._zip = archives.opened(file)
            self.manifest = self._read_manifest()
            self._check()
        except _UNUSABLE:
            raise archives.damaged("part of it is missing or unreadable") from None

    def people(self) -> Iterator[PersonRecord]:
        with self._zip.open(archives.PEOPLE) as lines:
            yield from map(PersonRecord.model_validate_json, lines)

    def faces(self) -> Iterator[FaceRecord]:
        """With only the features that this release and the archive's models use."""
        with self._zip.open(archives.FACES) as lines:
            for face in map(FaceRecord.model_validate_json, lines):
                face.features = {k: v for k, v in face.features.items() if k in self._lengths}
                yield face

    def crop(self, face: FaceRecord) -> bytes:
        return self._zip.read(archives.crop_name(face.id, face.media_type))

    def arrays(self, model: ModelRecord) -> dict[str, bytes]:
        return {name: self._zip.read(archives.array_name(model.id, name)) for name in model.arrays}

    def _read_manifest(self) -> Manifest:
        text = self._zip.read(archives.MANIFEST)
        if (version := Header.model_validate_json(text).version) > archives.VERSION:
            raise InvalidError(
                "unknown_archive_version",
                f"The archive has format version {version}, and this Facespace reads up to "
                f"{archives.VERSION}. Upgrade it. Nothing was changed.",
            )
        return Manifest.model_validate_json(text)

    def _check(self) -> None:
        manifest = self.manifest
        for model in manifest.models:
            self._check_model(model)
        people, labels, faces = set(), set(), []
        for person in self.people():
            json.dumps(person.metadata, allow_nan=False)
            _require(person.id not in people and label_key(person.label) not in labels, "people")
            people.add(person.id)
            labels.add(label_key(person.label))
        for face in self.faces():
            _require(face.person_id in people and self._is_sound(face), "faces")
            faces.append(face.id)
        known, statuses = set(faces), {model.id: model.status for model in manifest.models}
        self.ids = {*people, *faces, *statuses}
        _require((len(people), len(faces)) == (manifest.people, manifest.faces), "counts")
        _require(len(self.ids) == len(people) + len(faces) + len(manifest.models), "ids")
        _require(list(statuses.values()).count("builtin") == 1, "models")
        _require(all(known.issuperset(model.faces) for model in manifest.models), "models")
        if manifest.active_model_id:
            _require(statuses[manifest.active_model_id] != "builtin", "models")

    def _is_sound(self, face: FaceRecord) -> bool:
        points = face.landmarks.model_dump() if face.landmarks else None
        return (
            is_stored_crop(self.crop(face), face.media_type, points, face.located)
            and all(len(data) == self._lengths[key] for key, data in face.features.items())
            and (embed.KEY not in face.features or embed.is_whole(face.features[embed.KEY]))
        )

    def _check_model(self, model: ModelRecord) -> None:
        _require((model.spec is None) == (model.status == "builtin"), "models")
        _require((model.fit is None) != (model.status == "ready"), "models")
        if model.spec is None:
            return
        spec, sample = Spec.from_json(model.spec), np.ones(embed.LENGTH)
        TypeAdapter(Strictness).validate_python(model.spec)
        if spec.pixels:
            shape = spec.pixels.extractor.height, spec.pixels.extractor.width
            _require(all(MIN_CROP_SIDE <= side <= MAX_CROP_SIDE for side in shape), "models")
            sample = np.ones(shape)
            self._lengths[spec.usable.key] = sample.size
        if model.fit is None:
            return
        fit = TypeAdapter(Fit).validate_python({"search": None, **model.fit})
        fit.calibration.threshold(0.01)
        _require(0 <= fit.last_seq <= self.manifest.faces, "models")
        files = self.arrays(model).items()
        arrays = {name: np.load(BytesIO(npy), allow_pickle=False) for name, npy in files}
        if any(name.startswith(Distances.PREFIX) for name in arrays):
            Distances.load(arrays)
        recipe = spec.recipe(0)
        encoder, _ = recipe.matcher(recipe.load(arrays))
        _require(bool(np.isfinite(encoder.probe(sample)).all()), "models")


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise archives.damaged(f"its {what} do not fit together")
