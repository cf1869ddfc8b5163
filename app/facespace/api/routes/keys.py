"""API keys."""

from typing import Annotated, Self

from anyio import to_thread
from fastapi import APIRouter, Path, Query, Request
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    model_validator,
)

from facespace.api.bodies import Body, json_body, json_fields, validated
from facespace.api.dependencies import GALLERY_NAME, Listing, PageQuery, Service, listing
from facespace.api.fields import CreatedAt, Id, ShownId, lower
from facespace.api.problems import documented
from facespace.services import keys
from facespace.storage.keys import Role

router = APIRouter(prefix="/keys", tags=["Keys"])

_ROLES = (
    "`identify` may identify, verify and detect. `enrol` may also enrol. `admin` may do all. "
    "`monitor` may read the metrics."
)


def _role(value: object) -> object:
    return "enrol" if lower(value) == "enroll" else lower(value)


class KeyRequest(Body):
    name: str = Field(
        default="", max_length=200, pattern=r"^[^\x00]*$", description="What the key is for."
    )
    role: Annotated[Role, BeforeValidator(_role)] = Field(default="identify", description=_ROLES)
    gallery: Annotated[str, StringConstraints(pattern=GALLERY_NAME, to_lower=True)] | None = Field(
        default=None, description="The only gallery that it opens. The default is all."
    )

    @model_validator(mode="after")
    def _metrics_have_no_gallery(self) -> Self:
        if self.role == "monitor" and self.gallery:
            raise ValueError("The metrics are those of the whole server. Leave gallery out")
        return self


class Key(BaseModel):
    """A key, without its secret."""

    model_config = ConfigDict(from_attributes=True)

    id: ShownId = Field(description="The key's id.")
    name: str = Field(description="What the key is for.", examples=["Front door"])
    role: Role = Field(description=_ROLES)
    gallery: str | None = Field(description="The only gallery that it opens.", examples=[None])
    created_at: CreatedAt


class NewKey(Key):
    """A key with its secret."""

    key: str = Field(description="Send it as the bearer token. It is never shown again.")


@router.post(
    "",
    summary="Make a key",
    status_code=201,
    responses=documented(400, 404, 413),
    openapi_extra=json_body(
        KeyRequest, required=False, door={"name": "Front door", "gallery": "default"}
    ),
)
async def create_key(request: Request, context: Service) -> NewKey:
    """Only a digest of the secret is stored."""
    body = validated(KeyRequest, await json_fields(request))
    key, secret = await to_thread.run_sync(keys.create, context, body.name, body.role, body.gallery)
    return NewKey(**vars(key), key=secret)


@router.get("", summary="List the keys")
def list_keys(
    request: Request, context: Service, query: Annotated[PageQuery, Query()]
) -> Listing[Key]:
    """The server's own admin key is not among them."""
    return listing(request, keys.page(context, query.position()), Key.model_validate)


@router.delete("/{key_id}", summary="Revoke a key", status_code=204, responses=documented(404))
def revoke_key(context: Service, key_id: Annotated[Id, Path(description="The key's id.")]) -> None:
    """Its next request is refused."""
    keys.revoke(context, key_id)
