"""The server's replies. `/docs` describes each field; those not declared here are kept too."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict

Eyes = tuple[tuple[float, float], tuple[float, float]]
Role = Literal["admin", "enrol", "identify", "monitor"]
Select = Literal["largest", "center"]


class Reply(BaseModel):
    model_config = ConfigDict(extra="allow", frozen=True)


class Stored(Reply):
    id: str
    created_at: datetime


class GalleryInfo(Reply):
    name: str
    people: int
    faces: int
    active_model_id: str
    false_accept_rate: float | None
    min_face_size: int | None


class Person(Stored):
    label: str
    metadata: dict[str, Any]
    face_count: int


class Face(Stored):
    person_id: str
    label: str
    located: str
    low_quality: bool


class Box(Reply):
    x: int
    y: int
    width: int
    height: int


class Candidate(Reply):
    label: str
    person_id: str
    distance: float
    weight: float


class Enrolled(Face):
    """`created` is false if the person already had this face."""

    created: bool
    person_created: bool
    box: Box
    resembles: Candidate | None
    warnings: list[str]


class Answer(Reply):
    label: str | None
    person_id: str | None
    impostor: bool
    reason: str | None
    distance: float | None
    threshold: float
    box: Box
    eyes: Eyes | None
    candidates: list[Candidate]


class ModelSummary(Reply):
    id: str
    method: str
    features: str | None


class Identified(Reply):
    faces: list[Answer]
    model: ModelSummary


class Verified(Reply):
    match: bool
    reason: str | None
    distance: float
    threshold: float


class Failure(Reply):
    code: str
    detail: str


class Job(Stored):
    status: str
    progress: float | None
    error: Failure | None


class Rates(Reply):
    rank1: float | None
    identification_rate: float | None
    false_accept_rate: float | None
    note: str | None


class Model(Job, ModelSummary):
    active: bool
    builtin: bool
    spec: dict[str, Any] | None
    people: int | None
    faces: int | None
    threshold: float | None
    evaluation: Rates | None


class Estimate(Reply):
    value: float
    low: float
    high: float


class PersonNamed(Reply):
    id: str
    label: str


class Suspect(Reply):
    face_id: str
    person: PersonNamed
    resembles: PersonNamed


class Result(Reply):
    spec: dict[str, Any]
    error: Failure | None
    rank1: Estimate | None
    identification_rate: Estimate | None
    misidentification_rate: Estimate | None
    false_accept_rate: Estimate | None
    mislabelled: list[Suspect]
    note: str | None


class Evaluation(Job):
    results: list[Result] | None


class Key(Stored):
    name: str
    role: Role
    gallery: str | None


class NewKey(Key):
    key: str
