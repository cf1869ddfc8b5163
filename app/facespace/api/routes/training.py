"""Training, and the methods that it takes."""

from typing import Any

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field

from facespace.api import specs, waiting
from facespace.api.bodies import json_body, json_fields, json_schema
from facespace.api.dependencies import GalleryName, Listing, Service
from facespace.api.problems import documented
from facespace.api.routes.models import Model
from facespace.errors import ConflictError
from facespace.services import models, train
from facespace_models import METHODS
from facespace_models.signatures import Features

router = APIRouter(tags=["Models"])


class TrainRequest(specs.SpecFields):
    activate: bool | None = Field(
        default=None,
        description="Make the model active once it is ready. By default it is, unless it is a "
        "pixel model that does far worse on detected faces than the active embedding model.",
    )
    wait: waiting.Wait = waiting.DEFAULT_WAIT


_REQUESTS = specs.models_for(TrainRequest, "Train")


@router.post(
    "/galleries/{gallery}/train",
    summary="Train a model",
    status_code=201,
    response_description="The model is ready.",
    responses=waiting.accepted(Model) | documented(400, 404, 409, 413),
    openapi_extra=json_body(
        specs.any_of(_REQUESTS),
        required=False,
        defaults={},
        eigenfaces={"method": "pca", "components": 50},
        embeddings={"method": "rlda", "features": "embedding"},
        strict={"method": "lda_gsvd", "false_accept_rate": 0.001},
        nearest_neighbour={"method": "2dpca", "components": 10, "metric": "euclidean", "k": 1},
    ),
)
async def train_model(
    request: Request, response: Response, context: Service, gallery: GalleryName
) -> Model:
    """Fits a projection, sets the threshold from refits that leave people out, and measures both.

    By default a search picks the features, the method and its options first. The active model
    keeps answering meanwhile, and stays if this fails. Training goes on if the client leaves.
    """
    spec, body = specs.parse(_REQUESTS, await json_fields(request))
    model_id = await to_thread.run_sync(
        lambda: train.submit(context, gallery, spec, activate=body.activate)
    )
    model = await waiting.settled(
        request,
        lambda: Model.of(models.get(context, gallery, model_id)),
        lambda model: model.status == "training",
        body.wait,
        ConflictError(
            "model_gone",
            "The model was deleted meanwhile, or cleaned away because one of its faces was. "
            "See /models for what is active now.",
        ),
    )
    if model.error is not None:
        if model.status != "failed":
            raise ConflictError(**model.error.model_dump(), model_id=model_id)
        raise waiting.failure(model.error.code, model.error.detail)
    place = request.url_for("get_model", gallery=gallery, model_id=model_id)
    waiting.point_to(response, place, pending=model.status == "training")
    return model


class MethodInfo(BaseModel):
    """A method that train and evaluate accept."""

    name: str = Field(description="The value of `method`.", examples=["pca"])
    description: str = Field(description="What it does.")
    features: list[Features] = Field(description="What it can be applied to.")
    options: dict[str, Any] = Field(description="A JSON Schema for each of its own options.")


class Methods(Listing[MethodInfo]):
    options: dict[str, Any] = Field(description="A JSON Schema for each option that all take.")


@router.get("/methods", summary="List the methods")
async def list_methods() -> Methods:
    """Every method, with the options that it adds to a train request."""
    items = []
    for name, model in _REQUESTS.items():
        properties = json_schema(model)["properties"]
        only_pixels = name in METHODS and METHODS[name].needs_pixels
        items.append(
            MethodInfo(
                name=name,
                description=specs.about(name),
                features=["pixels"] if only_pixels else ["pixels", "embedding"],
                options={option: properties[option] for option in specs.OPTIONS[name]},
            )
        )
    return Methods(items=items, next=None, options=json_schema(specs.SpecFields)["properties"])
