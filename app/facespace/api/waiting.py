"""Hold a reply until a job is done, the caller's patience is over, or the server stops."""

from collections.abc import Callable
from typing import Annotated, Any

import anyio
from anyio import to_thread
from fastapi import Request, Response
from pydantic import Field
from starlette.datastructures import URL

from facespace.api.capacity import capacity_of
from facespace.errors import FacespaceError, InvalidError, NotFoundError, UnavailableError

Wait = Annotated[
    float, Field(ge=0, le=3600, description="Seconds to wait for the result before a 202.")
]
DEFAULT_WAIT = 30


async def settled[State](
    request: Request,
    read: Callable[[], State],
    pending: Callable[[State], bool],
    wait: float,
    gone: FacespaceError,
) -> State:
    """Poll the database, since another worker may be the one that runs the job."""
    start = anyio.current_time()
    while True:
        try:
            state = await to_thread.run_sync(read)
        except NotFoundError:
            raise gone from None
        waited = anyio.current_time() - start
        if not pending(state) or waited >= wait or capacity_of(request).stopping:
            return state
        await anyio.sleep(min(0.01 + waited / 20, 0.5, wait - waited))


def failure(code: str, detail: str) -> FacespaceError:
    return (UnavailableError if code == "training_failed" else InvalidError)(code, detail)


def point_to(response: Response, place: URL, *, pending: bool) -> None:
    """Say whether the work is done, and where its result is or will be."""
    response.status_code = 202 if pending else 201
    response.headers["Location"] = place.path


def accepted(model: type[Any]) -> dict[int | str, dict[str, Any]]:
    """A route's `responses` for work that outlasts `wait`."""
    return {
        202: {
            "model": model,
            "description": "Not done yet. Poll the path in `Location`.",
            "headers": {"Location": {"schema": {"type": "string"}}},
        }
    }
