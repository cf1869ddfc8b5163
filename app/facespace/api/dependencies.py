"""What routes ask for: the process's context, the gallery's name and a page."""

from collections.abc import Callable
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, Path, Request
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from facespace.errors import InvalidError
from facespace.services.context import Context
from facespace.storage.rows import Cursor, Page

GALLERY_NAME = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"


async def refuse_stray_query(request: Request) -> None:
    """FastAPI would ignore the query string of a route that takes none."""
    if request.query_params and not request.scope["route"].dependant.query_params:
        raise InvalidError(
            "unknown_field", "This call takes no query parameters. Put options in the body."
        )


async def _context(request: Request) -> Context:
    context: Context = request.app.state.context
    return context


Service = Annotated[Context, Depends(_context)]
GalleryName = Annotated[
    str,
    Path(
        pattern=GALLERY_NAME,
        description="The gallery's name, in any letter case. `default` always exists.",
        openapi_examples={"default": {"value": "default"}},
    ),
    AfterValidator(str.lower),
]


class PageQuery(BaseModel):
    model_config = ConfigDict(extra="forbid")

    limit: int = Field(default=50, ge=1, le=1000, description="How many items a page holds.")
    cursor: int = Field(default=0, ge=0, lt=2**53, description="Set by following `next`.")

    def position(self) -> Cursor:
        return Cursor(self.limit, self.cursor)


class Listing[Item](BaseModel):
    items: list[Item] = Field(description="Oldest first.")
    next: str | None = Field(
        description="The path and query of the next page, or null on the last.", examples=[None]
    )


def listing[Item](request: Request, page: Page[Any], show: Callable[[Any], Item]) -> Listing[Item]:
    following = None
    if page.next_after is not None:
        query = urlencode({**request.query_params, "cursor": page.next_after})
        following = f"{request.url.path}?{query}"
    return Listing(items=[show(item) for item in page.items], next=following)
