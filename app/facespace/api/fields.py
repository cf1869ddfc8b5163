"""Field types that several requests and replies share."""

import json
import re
import string
from contextlib import suppress
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

import pybase64
import pydantic_core
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, WithJsonSchema

from facespace.api.bodies import Body
from facespace.services.specs import Strictness

EXAMPLE_ID = "3f2b8c1e-7a4d-4e0b-9c55-1d6a0e8b7f42"
_MAX_METADATA_DEPTH = 32
_FROM_URL_SAFE, _SPACE = bytes.maketrans(b"-_", b"+/"), string.whitespace.encode()


def lower(value: object) -> object:
    return value.strip().lower() if isinstance(value, str) else value


def _uuid(text: str) -> str:
    try:
        return str(UUID(text))
    except ValueError:
        raise ValueError("Give the id, which is a UUID, not a label") from None


def _image(value: object) -> object:
    if not isinstance(value, str):
        return value
    with suppress(ValueError):  # tidying takes several copies, and most clients need none
        return pybase64.b64decode(value, validate=True)
    try:
        text = value.encode("ascii").translate(_FROM_URL_SAFE, _SPACE)
        text = text.partition(b",")[2 if text.startswith(b"data:") else 0].rstrip(b"=")
        text += b"=" * (-len(text) % 4)
        return pybase64.b64decode(text, validate=True)
    except ValueError:
        raise ValueError(
            "Send the file itself (curl: -F image=@photo.jpg) or its base64, not a path or a URL"
        ) from None


def data_url(file: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{pybase64.b64encode_as_string(file)}"


def _eyes(value: object) -> object:
    if isinstance(value, str):
        value = re.split(r"[\s,;()\[\]]+", value.strip(" \t\r\n()[]"), maxsplit=4)
    if isinstance(value, list) and len(value) == 4:
        return [value[:2], value[2:]]
    if isinstance(value, list) and all(isinstance(eye, list) for eye in value) and len(value) == 2:
        return value
    raise ValueError("Give two points, as x1,y1,x2,y2 or [[x1,y1],[x2,y2]]")


def _metadata(value: object) -> object:
    if isinstance(value, str | bytes):
        value = pydantic_core.from_json(value)
    level = [value]
    for _ in range(_MAX_METADATA_DEPTH + 1):
        level = [
            child
            for node in level
            if isinstance(node, dict | list)
            for child in (node.values() if isinstance(node, dict) else node)
        ]
    if level:
        raise ValueError(f"Nest at most {_MAX_METADATA_DEPTH} levels deep")
    json.dumps(value, allow_nan=False)  # raises ValueError for NaN and infinity
    return value


Id = Annotated[str, AfterValidator(_uuid), WithJsonSchema({"type": "string", "format": "uuid"})]
ShownId = Annotated[str, Field(examples=[EXAMPLE_ID], json_schema_extra={"format": "uuid"})]
ShownLabel = Annotated[str, Field(description="The label as first spelt.", examples=["Ada"])]
CreatedAt = Annotated[datetime, Field(description="When it was created, in UTC.")]
Image = Annotated[
    bytes,
    BeforeValidator(_image),
    WithJsonSchema({"type": "string", "contentEncoding": "base64"}),
]
DataUrl = Annotated[str, Field(examples=["data:image/png;base64,iVBORw0KGgo="])]
EyePoints = Annotated[tuple[tuple[float, float], tuple[float, float]], BeforeValidator(_eyes)]
Metadata = Annotated[dict[str, Any], BeforeValidator(_metadata)]
FaceSize = Annotated[int, Field(ge=1, le=100_000)]
Rate = Annotated[float, Field(ge=1e-9, lt=1)]


class StrictnessFields(Body):
    false_accept_rate: Rate | None = Field(
        default=None, description="The share of strangers' faces that may get a name."
    )
    threshold: Annotated[float, Field(ge=0)] | None = Field(
        default=None,
        description="The greatest distance that gets a name. It overrides `false_accept_rate`.",
    )

    @property
    def strictness(self) -> Strictness:
        return Strictness(self.false_accept_rate, self.threshold)


class Failure(BaseModel):
    """Why a job failed, or why its model was not activated."""

    model_config = ConfigDict(extra="allow")

    code: str = Field(description="A stable name for the cause.")
    detail: str = Field(description="What to change.")
