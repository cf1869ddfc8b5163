"""The calls that need no key."""

from typing import Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from facespace.api.dependencies import Service
from facespace.api.problems import documented
from facespace.services import galleries

router = APIRouter(tags=["Health"])


class Health(BaseModel):
    status: Literal["ok"] = Field(description="Anything else is an error reply.")


@router.get("/healthz", summary="Check that the process is alive")
async def healthz() -> Health:
    """Answers as long as the server runs."""
    return Health(status="ok")


@router.get("/readyz", summary="Check that the service can work", responses=documented(503))
def readyz(context: Service) -> Health:
    """Answers 200 when the database can be read."""
    galleries.check_storage(context)
    return Health(status="ok")
