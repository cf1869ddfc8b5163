"""The faces in an image, as CompreFace describes them."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from pydantic import BaseModel, Field, NonNegativeInt

from facespace import __version__
from facespace.api.compreface import vectors
from facespace.api.compreface.errors import NO_FACE, Code, RefusalError
from facespace.api.compreface.fields import Fields
from facespace.api.compreface.scores import Match
from facespace.services import uploads
from facespace.services.context import Context
from facespace.services.probes import FaceProbe
from facespace.services.uploads import Upload
from facespace.vision.locate import LocatedFace, box_of

# CompreFace adds margins to its detector's box, and Double Take's `min_area` counts on them.
_WIDER, _TALLER = 1.44, 1.2


class Sureness(Fields):
    det_prob_threshold: float = Field(default=0, ge=0, le=1)

    def admits(self, face: LocatedFace) -> bool:
        return probability(face) >= self.det_prob_threshold

    def require(self, face: LocatedFace) -> None:
        if not self.admits(face):
            raise RefusalError(Code.NO_FACE, NO_FACE)


class Options(Sureness):
    limit: NonNegativeInt = 0
    face_plugins: str = ""
    status: bool = False


class Box(BaseModel):
    probability: float
    x_min: int
    y_min: int
    x_max: int
    y_max: int


class Face(BaseModel):
    """Each call fills the fields that it has. The others are left out of the reply."""

    box: Box
    subjects: list[Match] | None = None
    subject: str | None = None
    similarity: float | None = None
    landmarks: list[tuple[int, int]] | None = None
    embedding: list[float] | None = None
    execution_time: dict[str, float] | None = None


def probability(face: LocatedFace) -> float:
    """YuNet's score, stretched so that 0.8 stays and a clear face's 0.92 becomes 0.995.

    YuNet hardly passes 0.95, so a floor that was chosen for CompreFace could refuse every face.
    """
    if face.sighting is None:
        return 1
    return round(1 - 0.2 * ((1 - face.sighting.score) / 0.2) ** 4, 5)


class Reading:
    """One request's look at its images, with the time that each stage took."""

    def __init__(self, context: Context, gallery: str, options: Options) -> None:
        self._context, self._gallery, self._options = context, gallery, options
        self._plugins = {name.strip().lower() for name in options.face_plugins.split(",")}
        self._seconds: dict[str, float] = {}

    def all_faces(self, upload: Upload) -> list[FaceProbe]:
        """Largest first, and at least one."""
        with self.timed("detector"):
            found = uploads.all_faces(self._context, upload, self._gallery)
            faces = list(filter(self._options.admits, found))[: self._options.limit or None]
        if not faces:
            raise RefusalError(Code.NO_FACE, NO_FACE)
        return [self._probe(face) for face in faces]

    def one_face(self, upload: Upload) -> FaceProbe:
        with self.timed("detector"):
            face = uploads.one_face(self._context, upload, self._gallery, "the image")
        self._options.require(face)
        return self._probe(face)

    @contextmanager
    def timed(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[stage] = self._seconds.get(stage, 0) + time.perf_counter() - start

    def describe(
        self,
        probe: FaceProbe,
        *,
        subjects: list[Match] | None = None,
        subject: str | None = None,
        similarity: float | None = None,
    ) -> Face:
        face = Face(box=_box(probe.face), subjects=subjects, subject=subject, similarity=similarity)
        if "landmarks" in self._plugins and (sighting := probe.face.sighting):
            face.landmarks = [(round(p.real), round(p.imag)) for p in sighting.landmarks.tolist()]
        if "calculator" in self._plugins and probe.embedding:
            face.embedding = vectors.to_numbers(probe.embedding)
        if self._options.status:
            face.execution_time = {stage: round(1000 * s, 1) for stage, s in self._seconds.items()}
        return face

    @property
    def versions(self) -> dict[str, str] | None:
        if not self._options.status:
            return None
        return dict.fromkeys(self._seconds, f"facespace {__version__}")

    def _probe(self, face: LocatedFace) -> FaceProbe:
        probe = FaceProbe(face)
        if "calculator" in self._plugins:
            with self.timed("calculator"):
                probe.embed(self._context.networks.require("The calculator plugin", ""))
        return probe


def _box(face: LocatedFace) -> Box:
    x, y, width, height = face.box
    if seen := face.sighting:
        size = complex(_WIDER * seen.size.real, _TALLER * seen.size.imag)
        x, y, width, height = box_of(replace(seen, size=size), face.photo_size)
    return Box(probability=probability(face), x_min=x, y_min=y, x_max=x + width, y_max=y + height)
