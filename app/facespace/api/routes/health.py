"""The calls for whatever watches the service."""

from typing import Literal

from fastapi import APIRouter, Depends, Request
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from facespace import metrics
from facespace.api.access import admit
from facespace.api.capacity import capacity_of
from facespace.api.dependencies import Service
from facespace.api.problems import documented
from facespace.services import health

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: Literal["ok"] = Field(description="Anything else is an error reply.")


@router.get("/healthz", summary="Check that the process is alive")
async def healthz() -> Health:
    """Answers as long as the server runs. It needs no key."""
    return Health(status="ok")


@router.get("/readyz", summary="Check that the service can work", responses=documented(503))
async def readyz(request: Request, context: Service) -> Health:
    """Answers 200 once the worker has loaded, while the database can be read. It needs no key."""
    await capacity_of(request).look_up(lambda: health.require_ready(context))
    return Health(status="ok")


@router.get(
    "/metrics",
    summary="Read the metrics",
    response_class=PlainTextResponse,
    dependencies=[Depends(admit)],
    responses=documented(401, 403, 503),
)
async def get_metrics(request: Request, context: Service) -> PlainTextResponse:
    """In Prometheus's text format. A key with the role `monitor` is enough."""
    text = await capacity_of(request).look_up(
        lambda: metrics.exposition(health.jobs_by_kind(context))
    )
    return PlainTextResponse(text, media_type="text/plain; version=0.0.4")
