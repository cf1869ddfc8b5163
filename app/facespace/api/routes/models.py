"""Models."""

from typing import Annotated, Any, Literal, Self

from anyio import to_thread
from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from facespace.api.bodies import Body, json_body, json_fields, validated
from facespace.api.dependencies import GalleryName, Listing, PageQuery, Service, listing
from facespace.api.fields import CreatedAt, Failure, Id, ShownId
from facespace.api.problems import documented
from facespace.services import models
from facespace.services.specs import Auto
from facespace_models.signatures import Features

router = APIRouter(prefix="/galleries/{gallery}/models", tags=["Models"], responses=documented(404))

ModelId = Annotated[Id, Path(description="The model's id.")]


class Evaluation(BaseModel):
    """Rates from refits that leave photos or people out. Null where none could be tried."""

    model_config = ConfigDict(from_attributes=True)

    rank1: float | None = Field(
        description="The share of known probes whose first candidate is right.", examples=[0.97]
    )
    identification_rate: float | None = Field(
        description="The share of known probes that get the right name.", examples=[0.76]
    )
    false_accept_rate: float | None = Field(
        description="The share of strangers' probes that get any name.", examples=[0.007]
    )
    known_probes: int = Field(description="How many known probes were tried.", examples=[150])
    stranger_probes: int = Field(description="How many were tried as strangers.", examples=[150])
    too_small: bool = Field(
        description="True if the gallery is too small to support these rates.", examples=[False]
    )
    note: str | None = Field(description="What a too small gallery lacks.", examples=[None])


class Tried(BaseModel):
    """A candidate's rates in the search. They are not corrected for the choice among them."""

    spec: dict[str, Any] = Field(
        description="It can be posted to train.", examples=[{"method": "rlda"}]
    )
    chosen: bool = Field(description="True for the winner.")
    rank1: float | None = Field(None, description="As in `evaluation`.", examples=[0.97])
    identification_rate: float | None = Field(
        None, description="As in `evaluation`.", examples=[0.76]
    )
    false_accept_rate: float | None = Field(
        None, description="As in `evaluation`.", examples=[0.007]
    )
    error: Failure | None = Field(None, description="Set if it could not be fitted.")


class Search(BaseModel):
    """How `auto` chose a model."""

    tried: list[Tried] = Field(description="In the order in which they ran.")
    faces: int = Field(description="How many they ran on: all, or a sample.", examples=[150])
    seconds: float = Field(description="How long the search took.", examples=[4.2])
    complete: bool = Field(description="False if the time budget ended it.")
    optimism: dict[str, float] = Field(
        description="What was taken off the rates in `evaluation`, for the winner's luck.",
        examples=[{"rank1": 0.004, "identification_rate": 0.012}],
    )


class ModelSummary(BaseModel):
    """The model that gave an answer."""

    id: ShownId = Field(description="The model's id.")
    method: str = Field(description="The projection.", examples=["rlda"])
    features: Features = Field(description="What the projection is applied to.")


class Model(BaseModel):
    """A model, or a training that will become one. What only a fit can tell is null until then."""

    id: ShownId = Field(description="The model's id.")
    method: str = Field(description="`auto` until the search has chosen.", examples=["rlda"])
    features: Features | None = Field(description="Null while the search may still choose.")
    status: Literal["ready", "training", "failed", "unavailable"] = Field(
        description="A model of embeddings is `unavailable` without neural network weights."
    )
    active: bool = Field(description="Whether it answers identify and verify.")
    builtin: bool = Field(description="True for the model that needs no fit.", examples=[False])
    created_at: CreatedAt
    spec: dict[str, Any] | None = Field(
        description="The train request that asks for this model, with its defaults filled in.",
        examples=[{"method": "rlda", "framing": "eyes", "crop": [50, 60]}],
    )
    progress: float | None = Field(description="From 0 to 1, while training.", examples=[None])
    error: Failure | None = Field(
        description="Set if it failed, or was held back as far worse than the active model.",
        examples=[None],
    )
    components: int | None = Field(description="The projection's dimensions.", examples=[29])
    people: int | None = Field(description="How many it was fitted on.", examples=[30])
    faces: int | None = Field(description="How many it was fitted on.", examples=[150])
    faces_added: int | None = Field(description="How many were enrolled since.", examples=[0])
    threshold: float | None = Field(
        description="The greatest distance that gets a name, for the gallery as it is now. "
        "Untrained embeddings show it while they are active.",
        examples=[0.68],
    )
    false_accept_rate: float | None = Field(
        description="The rate that the threshold aims at. Null for a fixed one.", examples=[0.01]
    )
    evaluation: Evaluation | None = Field(description="What was measured at the fit.")
    search: Search | None = Field(description="Set if `auto` chose the spec.", examples=[None])

    @classmethod
    def of(cls, report: models.ModelReport) -> Self:
        model, spec, fit = report.model, report.spec, report.fit
        status: str = model.status
        if status in ("builtin", "ready"):
            status = "ready" if report.usable else "unavailable"
        return cls.model_validate(
            {
                **vars(model),
                **vars(report),
                "status": status,
                "builtin": model.status == "builtin",
                "spec": model.spec,
                "method": "auto" if isinstance(spec, Auto) else spec.method.name,
                "features": spec.fixed.get("features") if isinstance(spec, Auto) else spec.features,
                "search": fit and fit.search,
                "components": fit and fit.components,
                "people": fit and fit.calibration.people,
                "faces": fit and fit.calibration.faces,
                "evaluation": fit and fit.evaluation,
            }
        )


class ModelChange(Body):
    active: Literal[True] = Field(description="Make this the model that answers.")


@router.get("", summary="List the models")
def list_models(
    request: Request, context: Service, gallery: GalleryName, query: Annotated[PageQuery, Query()]
) -> Listing[Model]:
    """The built-in model, then the trained ones and those in training."""
    return listing(request, models.page(context, gallery, query.position()), Model.of)


@router.get("/{model_id}", summary="Show a model or poll its training")
def get_model(context: Service, gallery: GalleryName, model_id: ModelId) -> Model:
    """A failed training is not listed, but shows its cause here for at least a day."""
    return Model.of(models.get(context, gallery, model_id))


@router.patch(
    "/{model_id}",
    summary="Activate a model",
    responses=documented(400, 409, 413),
    openapi_extra=json_body(ModelChange, activate={"active": True}),
)
async def activate_model(
    request: Request, context: Service, gallery: GalleryName, model_id: ModelId
) -> Model:
    """An older model also matches the faces that were enrolled after its fit."""
    validated(ModelChange, await json_fields(request))
    return Model.of(await to_thread.run_sync(models.activate, context, gallery, model_id))


@router.delete(
    "/{model_id}",
    summary="Delete a model or cancel its training",
    status_code=204,
    responses=documented(409),
)
def delete_model(context: Service, gallery: GalleryName, model_id: ModelId) -> None:
    """If it was the active model, the built-in one takes over."""
    models.delete(context, gallery, model_id)
