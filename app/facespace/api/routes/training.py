"""Training. The request's shape follows from the registry of methods."""

import dataclasses
from typing import Annotated, Any, Literal, Union

import anyio
from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field, create_model

from facespace.api.bodies import json_body, json_fields, json_schema, validated
from facespace.api.dependencies import GalleryName, Listing, Service
from facespace.api.fields import StrictnessFields
from facespace.api.problems import documented
from facespace.api.routes.models import Model
from facespace.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from facespace.services import models, train
from facespace.services.context import Context
from facespace.services.specs import SHIFTS_UP_TO_FACES, PixelOptions, Spec
from facespace.vision.locate import Framing
from facespace.vision.pixels import MAX_CROP_SIDE, MIN_CROP_SIDE, PixelExtractor
from facespace_models import METHODS, FitError, Method, Recipe, Rlda
from facespace_models.signatures import Features

router = APIRouter(tags=["Models"])

_AUTO = Rlda
_OF_PIXELS = ("framing", "crop", "margin", "clahe_clip", "shifts")
_Side = Annotated[int, Field(ge=MIN_CROP_SIDE, le=MAX_CROP_SIDE)]


class TrainRequest(StrictnessFields):
    """The options that every method takes."""

    features: Features = Field(default="pixels", description="What to project.")
    framing: Framing | None = Field(
        default=None, description="Which faces to train on, if the gallery has both kinds."
    )
    crop: tuple[_Side, _Side] = Field(
        default=(PixelExtractor.width, PixelExtractor.height),
        description="Width and height of the grey crop.",
    )
    margin: float = Field(
        default=PixelExtractor.margin,
        ge=0.05,
        le=0.37,
        description="The share of the crop's width beside each eye. `cropped` faces ignore it.",
    )
    clahe_clip: float = Field(
        default=PixelExtractor.clahe_clip,
        ge=0,
        le=256,
        description="CLAHE's contrast limit. 0 turns CLAHE off.",
    )
    shifts: bool | None = Field(
        default=None,
        description="Also fit on four copies of each crop, moved by one pixel. By default rlda "
        f"does so for up to {SHIFTS_UP_TO_FACES} faces.",
    )
    k: Annotated[int, Field(ge=1, le=100)] | None = Field(
        default=None,
        description=f"How many of each person's nearest faces vote. The default is {Recipe.k} for "
        "pixels and all for embeddings.",
    )
    activate: bool | None = Field(
        default=None,
        description="Make the model active once it is ready. By default it is, unless it is a "
        "pixel model that does far worse on detected faces than the active embedding model.",
    )
    wait: float = Field(
        default=30, ge=0, le=3600, description="Seconds to wait for the model before a 202."
    )


def _options(method: type[Method]) -> dict[str, Any]:
    return {
        option.name: (option.type, Field(option.default, **option.metadata))
        for option in dataclasses.fields(method)
    }


def _request_model(method: type[Method]) -> type[TrainRequest]:
    about = method.__doc__
    name: Any = (Literal[method.name], Field(description=about))
    if method is _AUTO:
        name = (Literal["auto", method.name], Field("auto", description=about))
    return create_model(
        f"Train{method.__name__}",
        __base__=TrainRequest,
        __doc__=about,
        method=name,
        **_options(method),
    )


_REQUESTS = {method: _request_model(method) for method in METHODS.values()}


def _parse(fields: dict[str, Any]) -> tuple[Spec, TrainRequest]:
    name = str(fields.get("method") or "auto").strip().lower()
    method = _AUTO if name == "auto" else METHODS.get(name)
    if method is None:
        raise InvalidError("unknown_method", f"method must be auto, {', '.join(METHODS)}.")
    model = _REQUESTS[method]
    given = {k: v for k, v in fields.items() if v is not None or k not in model.model_fields}
    body = validated(model, {**given, "method": name})
    try:
        configured = method(**body.model_dump(include=set(_options(method))))
    except FitError as error:
        raise InvalidError("invalid_request", str(error)) from None
    if body.features == "pixels":
        extractor = PixelExtractor(*body.crop, body.margin, body.clahe_clip)
        pixels = PixelOptions(body.framing, extractor, body.shifts)
        return Spec(configured, pixels, body.k or Recipe.k, body.strictness), body
    if misplaced := [option for option in _OF_PIXELS if option in given]:
        raise InvalidError(
            "invalid_request",
            f"Only features pixels takes {', '.join(misplaced)}. Leave that out for embedding.",
        )
    return Spec(configured, None, body.k, body.strictness), body


async def _await_model(context: Context, name: str, model_id: str, wait: float) -> Model:
    """Poll the database, since another worker may be the one that runs the job."""
    start = anyio.current_time()
    while True:
        try:
            report = await to_thread.run_sync(models.get, context, name, model_id)
        except NotFoundError:
            raise ConflictError(
                "model_gone",
                "The model was deleted meanwhile, or cleaned away because one of its faces was. "
                "See /models for what is active now.",
            ) from None
        waited = anyio.current_time() - start
        if report.model.status != "training" or waited >= wait:
            return Model.of(report)
        await anyio.sleep(min(0.01 + waited / 20, 0.5, wait - waited))


@router.post(
    "/galleries/{gallery}/train",
    summary="Train a model",
    status_code=201,
    response_description="The model is ready.",
    responses={
        202: {
            "model": Model,
            "description": "Still training. Poll the path in `Location`.",
            "headers": {"Location": {"schema": {"type": "string"}}},
        }
    }
    | documented(400, 404, 409, 413),
    openapi_extra=json_body(
        Union[*_REQUESTS.values()],
        required=False,
        defaults={},
        eigenfaces={"method": "pca", "components": 50},
        embeddings={"method": "rlda", "features": "embedding"},
        strict={"method": "lda_gsvd", "false_accept_rate": 0.001},
    ),
)
async def train_model(
    request: Request, response: Response, context: Service, gallery: GalleryName
) -> Model:
    """Fits a projection, sets the threshold from refits that leave people out, and measures both.

    The active model keeps answering meanwhile, and stays if this fails. Training goes on if the
    client leaves.
    """
    spec, body = _parse(await json_fields(request))
    model_id = await to_thread.run_sync(
        lambda: train.submit(context, gallery, spec, activate=body.activate)
    )
    model = await _await_model(context, gallery, model_id, body.wait)
    if model.error is not None:
        if model.status != "failed":
            raise ConflictError(**model.error.model_dump(), model_id=model_id)
        kind = UnavailableError if model.error.code == "training_failed" else InvalidError
        raise kind(model.error.code, model.error.detail)
    response.status_code = 201 if model.status == "ready" else 202
    response.headers["Location"] = request.url_for(
        "get_model", gallery=gallery, model_id=model_id
    ).path
    return model


class MethodInfo(BaseModel):
    """A projection that train accepts."""

    name: str = Field(description="The value of `method`.", examples=["pca"])
    description: str = Field(description="What it does.")
    options: dict[str, Any] = Field(description="A JSON Schema for each of its own options.")


@router.get("/methods", summary="List the methods")
async def list_methods() -> Listing[MethodInfo]:
    """Every method, with the options that it adds to a train request."""
    items = []
    for method, model in _REQUESTS.items():
        properties = json_schema(model)["properties"]
        options = {name: properties[name] for name in _options(method)}
        items.append(MethodInfo(name=method.name, description=str(method.__doc__), options=options))
    return Listing(items=items, next=None)
