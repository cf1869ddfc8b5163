"""Recognise and verify by the embeddings that the calculator plugin gave."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facespace.api.bodies import json_fields
from facespace.api.compreface import scores
from facespace.api.compreface.access import GalleryOfKey
from facespace.api.compreface.errors import Code, RefusalError
from facespace.api.compreface.fields import Fields, ImageId, parsed, query
from facespace.api.compreface.images import AS_CONFIGURED, PredictionCount
from facespace.api.compreface.vectors import Numbers, from_numbers
from facespace.api.dependencies import Service
from facespace.services import faces, identify
from facespace.services.context import Context
from facespace.services.probes import Probe

router = APIRouter()

Several = Annotated[list[Numbers], Field(default_factory=list, fail_fast=True)]


class Count(Fields):
    prediction_count: PredictionCount = 1


class Embeddings(Fields):
    embeddings: Several


class SourceAndTargets(Fields):
    source: Numbers
    targets: Several


class Scored(BaseModel):
    embedding: list[float]
    similarities: list[scores.Match] | None = None
    similarity: float | None = None


class Results(BaseModel):
    result: list[Scored]


@router.post("/recognition/embeddings/recognize", response_model_exclude_none=True)
async def recognize_embeddings(
    request: Request, context: Service, gallery: GalleryOfKey
) -> Results:
    most = parsed(Count, query(request)).prediction_count
    sent = parsed(Embeddings, await json_fields(request)).embeddings
    found = await to_thread.run_sync(
        lambda: identify.search(context, gallery, _probes(sent), AS_CONFIGURED, most)
    )
    result = [
        Scored(embedding=numbers, similarities=scores.matches(answer, trusted=True))
        for numbers, answer in zip(sent, found.answers, strict=True)
    ]
    return Results(result=result)


@router.post("/recognition/embeddings/faces/{image_id}/verify", response_model_exclude_none=True)
async def verify_embeddings_with_example(
    request: Request, context: Service, gallery: GalleryOfKey, image_id: ImageId
) -> Results:
    sent = parsed(Embeddings, await json_fields(request)).embeddings
    return await to_thread.run_sync(
        lambda: _compared(context, gallery, sent, faces.as_probe(context, gallery, image_id)[1])
    )


@router.post("/verification/embeddings/verify", response_model_exclude_none=True)
async def verify_embeddings(request: Request, context: Service, gallery: GalleryOfKey) -> Results:
    sent = parsed(SourceAndTargets, await json_fields(request))
    source = Probe(from_numbers(sent.source))
    return await to_thread.run_sync(_compared, context, gallery, sent.targets, source)


def _compared(context: Context, gallery: str, sent: list[list[float]], other: Probe) -> Results:
    verdicts = identify.compare(context, gallery, _probes(sent), other, AS_CONFIGURED)
    scored = zip(map(scores.of_verification, verdicts), sent, strict=True)
    best_first = sorted(scored, key=lambda pair: -pair[0])
    return Results(result=[Scored(embedding=e, similarity=score) for score, e in best_first])


def _probes(sent: list[list[float]]) -> list[Probe]:
    if not sent:
        raise RefusalError(Code.NO_EMBEDDINGS, "Send at least one embedding.")
    return [Probe(from_numbers(numbers)) for numbers in sent]
