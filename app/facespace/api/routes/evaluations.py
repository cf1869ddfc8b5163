"""Evaluations."""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from anyio import to_thread
from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, Field, SkipValidation

from facespace.api import specs, waiting
from facespace.api.bodies import Body, json_body, json_fields, validated
from facespace.api.dependencies import GalleryName, Listing, PageQuery, Service, listing
from facespace.api.fields import CreatedAt, Failure, Id, ShownId
from facespace.api.problems import documented
from facespace.api.results import Result
from facespace.errors import ConflictError, InvalidError
from facespace.services import evaluate, evaluations
from facespace.services.specs import Auto, Spec
from facespace.storage.evaluations import Evaluation
from facespace_models.splits import Protocol

router = APIRouter(prefix="/galleries/{gallery}", tags=["Evaluations"], responses=documented(404))

EvaluationId = Annotated[Id, Path(description="The evaluation's id.")]

_SPECS = specs.models_for(specs.SpecFields, "Spec")
if TYPE_CHECKING:
    _AnySpec = Any
else:
    _AnySpec = SkipValidation[specs.any_of(_SPECS)]  # `method` picks the model that checks it


class ProtocolFields(Body):
    """How the gallery is split."""

    splits: int = Field(default=Protocol.splits, ge=1, le=100, description="How many times.")
    seed: int = Field(
        default=Protocol.seed, ge=0, lt=2**53, description="The same seed gives the same splits."
    )
    strangers: float = Field(
        default=Protocol.strangers,
        ge=0,
        lt=1,
        description="The share of the people that each split holds out as strangers.",
    )
    photos: Annotated[int, Field(ge=1, le=1_000_000)] | None = Field(
        default=None,
        description="How many photos each other person enrols. The default is four fifths.",
    )


class EvaluateRequest(Body):
    specs: Annotated[list[_AnySpec], Field(min_length=1, max_length=20)] | None = Field(
        default=None,
        description="Train requests without `activate` and `wait`. The default is the active "
        "model's spec.",
    )
    protocol: ProtocolFields | None = Field(default=None, description="How the gallery is split.")
    wait: waiting.Wait = waiting.DEFAULT_WAIT


class EvaluationRun(BaseModel):
    """An evaluation. What only the run can tell is null until it is ready."""

    id: ShownId = Field(description="The evaluation's id.")
    status: Literal["ready", "running", "failed"] = Field(description="`running` includes queued.")
    created_at: CreatedAt
    progress: float | None = Field(description="From 0 to 1, while running.", examples=[None])
    error: Failure | None = Field(description="Set if it failed.", examples=[None])
    specs: list[dict[str, Any]] = Field(
        description="With their defaults filled in.", examples=[[{"method": "rlda"}]]
    )
    protocol: ProtocolFields
    people: int | None = Field(None, description="How many took part.", examples=[40])
    faces: int | None = Field(None, description="How many took part.", examples=[200])
    results: list[Result] | None = Field(None, description="One for each spec, in their order.")

    @classmethod
    def of(cls, evaluation: Evaluation) -> Self:
        status = "ready" if evaluation.outcome else "failed" if evaluation.error else "running"
        return cls.model_validate(
            {**vars(evaluation), **(evaluation.outcome or {}), "status": status}
        )


def _parse(number: int, fields: object) -> Spec | Auto:
    try:
        if not isinstance(fields, dict):
            raise InvalidError("invalid_request", 'Give an object, such as {"method": "pca"}.')
        return specs.parse(_SPECS, fields)[0]
    except InvalidError as error:
        raise InvalidError(error.code, f"specs.{number}: {error.detail}") from None


@router.post(
    "/evaluate",
    summary="Compare specs on the gallery",
    status_code=201,
    response_description="The evaluation is ready.",
    responses=waiting.accepted(EvaluationRun) | documented(400, 409, 413),
    openapi_extra=json_body(
        EvaluateRequest,
        required=False,
        active_model={},
        two_methods={"specs": [{"method": "pca"}, {"method": "rlda"}], "protocol": {"splits": 5}},
    ),
)
async def evaluate_specs(
    request: Request, response: Response, context: Service, gallery: GalleryName
) -> EvaluationRun:
    """Trains each spec on the same seeded splits, and probes with the photos and people left out.

    No model is stored, and the active one stays. The run goes on if the client leaves.
    """
    fields = await json_fields(request)
    if isinstance(fields.get("protocol"), dict):  # alone, so that a typo is told its own fields
        validated(ProtocolFields, fields["protocol"])
    body = validated(EvaluateRequest, fields)
    requests = [_parse(*each) for each in enumerate(body.specs or ())]
    protocol = Protocol(**(body.protocol or ProtocolFields()).model_dump())
    run_id = await to_thread.run_sync(evaluate.submit, context, gallery, requests, protocol)
    run = await waiting.settled(
        request,
        lambda: EvaluationRun.of(evaluations.get(context, gallery, run_id)),
        lambda run: run.status == "running",
        body.wait,
        ConflictError("evaluation_gone", "The evaluation was cancelled meanwhile."),
    )
    if run.error is not None:
        raise waiting.failure(run.error.code, run.error.detail)
    place = request.url_for("get_evaluation", gallery=gallery, evaluation_id=run_id)
    waiting.point_to(response, place, pending=run.status == "running")
    return run


@router.get("/evaluations", summary="List the evaluations")
def list_evaluations(
    request: Request, context: Service, gallery: GalleryName, query: Annotated[PageQuery, Query()]
) -> Listing[EvaluationRun]:
    """They are kept until they are deleted."""
    return listing(request, evaluations.page(context, gallery, query.position()), EvaluationRun.of)


@router.get("/evaluations/{evaluation_id}", summary="Show or poll an evaluation")
def get_evaluation(
    context: Service, gallery: GalleryName, evaluation_id: EvaluationId
) -> EvaluationRun:
    """People and faces that were deleted since the run are left out of its lists."""
    return EvaluationRun.of(evaluations.get(context, gallery, evaluation_id))


@router.delete(
    "/evaluations/{evaluation_id}", summary="Delete or cancel an evaluation", status_code=204
)
def delete_evaluation(context: Service, gallery: GalleryName, evaluation_id: EvaluationId) -> None:
    """A running one stops after its present fit."""
    evaluations.delete(context, gallery, evaluation_id)
