"""Read what CompreFace's clients send. Whatever is unknown is ignored."""

import re
from collections.abc import Mapping
from typing import Annotated
from urllib.parse import parse_qsl
from uuid import UUID

from fastapi import Request
from pydantic import AfterValidator, BaseModel, ConfigDict, TypeAdapter, ValidationError

from facespace.api.bodies import is_form
from facespace.api.compreface.errors import Code, RefusalError
from facespace.api.fields import Image
from facespace.api.problems import invalid_fields
from facespace.api.uploads import fields_with_images

# The JavaScript SDK joins options with `?`, which would make them part of a subject's name.
_MISJOINED = re.compile(r"\?(?=(limit|det_prob_threshold|prediction_count|face_plugins|status)=)")
_IMAGE = TypeAdapter[bytes](Image)


class Fields(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


def parsed[Parsed: BaseModel](model: type[Parsed], fields: object) -> Parsed:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        raise invalid_fields(error.errors(include_input=False), ()) from None


def query(request: Request) -> dict[str, str]:
    """An empty option counts as absent. An empty subject does not, since it is a mistake."""
    text = _MISJOINED.sub("&", request.scope["query_string"].decode(errors="replace"))
    pairs = parse_qsl(text, keep_blank_values=True)
    return {name: value for name, value in pairs if value or name == "subject"}


async def with_images[Parsed: BaseModel](
    request: Request, model: type[Parsed], *names: str
) -> tuple[Parsed, list[bytes]]:
    """The options, from the query or else from a form's text fields, and the images."""
    body = await fields_with_images(request, model, names, request.app.state.context.settings)
    form = is_form(request)
    options = parsed(model, {**(body if form else {}), **query(request)})
    return options, [_image(body, name, form=form) for name in names]


def _image(body: Mapping[str, object], name: str, *, form: bool) -> bytes:
    if body.get(name) in (None, ""):
        if form:
            raise RefusalError(Code.NO_PART, f"Send the image as the form's part named {name}.")
        raise RefusalError(Code.EMPTY_FIELD, f"Send the image's base64 in the field {name}.")
    try:
        return _IMAGE.validate_python(body[name])
    except ValidationError:
        raise RefusalError(
            Code.BAD_FILE, f"{name} must hold the file itself or its base64, not a path or a URL."
        ) from None


def _as_stored(image_id: str) -> str:
    """What is no UUID matches no face."""
    try:
        return str(UUID(image_id))
    except ValueError:
        return ""


ImageId = Annotated[str, AfterValidator(_as_stored)]
