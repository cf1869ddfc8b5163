"""Galleries."""

from typing import Annotated, Literal, Self

from anyio import to_thread
from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from facespace.api.access import Caller
from facespace.api.bodies import Body, json_body, json_fields, validated
from facespace.api.dependencies import GalleryName, Listing, PageQuery, Service, listing
from facespace.api.fields import CreatedAt, FaceSize, Rate, ShownId
from facespace.api.problems import documented
from facespace.services import erase, galleries

router = APIRouter(prefix="/galleries", tags=["Galleries"])


class GallerySettings(Body):
    """A setting that is left out stays as it is. Null restores its default."""

    false_accept_rate: Rate | None = Field(
        default=None,
        description="The share of strangers' faces that may get a name, unless the model or the "
        "request says otherwise. The default is 0.001 for embeddings and 0.01 for pixels.",
        examples=[None],
    )
    min_face_size: FaceSize | None = Field(
        default=None,
        description="The width in pixels of the smallest face to detect. The default is a "
        "fiftieth of each photo's long side.",
        examples=[None],
    )


class Gallery(GallerySettings):
    """A separate collection with its own people, models and settings."""

    name: str = Field(description="In lower case.", examples=["default"])
    created_at: CreatedAt
    revision: int = Field(description="Rises with every change.", examples=[152])
    people: int = Field(description="How many people it holds.", examples=[30])
    faces: int = Field(description="How many faces it holds.", examples=[150])
    active_model_id: ShownId = Field(description="The model that answers identify and verify.")
    cleanup: Literal["idle", "queued", "running"] = Field(
        description="The job that rids the models of deleted faces."
    )

    @classmethod
    def of(cls, report: galleries.GalleryReport) -> Self:
        gallery = report.gallery
        return cls.model_validate(
            {**vars(gallery), **gallery.settings, **vars(report)}, extra="ignore"
        )


@router.get("", summary="List the galleries")
def list_galleries(
    request: Request, context: Service, caller: Caller, query: Annotated[PageQuery, Query()]
) -> Listing[Gallery]:
    """One page of the galleries that the key opens."""
    return listing(request, galleries.page(context, query.position(), caller.gallery), Gallery.of)


@router.put(
    "/{gallery}",
    summary="Create a gallery or change its settings",
    response_description="The gallery existed.",
    responses={201: {"model": Gallery, "description": "The gallery is new."}}
    | documented(400, 413),
    openapi_extra=json_body(
        GallerySettings, required=False, strict={"false_accept_rate": 0.0001}, defaults={}
    ),
)
async def put_gallery(
    request: Request, response: Response, context: Service, gallery: GalleryName
) -> Gallery:
    """Safe to repeat: it never touches the gallery's people or models."""
    settings = validated(GallerySettings, await json_fields(request)).model_dump(exclude_unset=True)
    report, created = await to_thread.run_sync(galleries.put, context, gallery, settings)
    response.status_code = 201 if created else 200
    return Gallery.of(report)


@router.get("/{gallery}", summary="Show a gallery", responses=documented(404))
def get_gallery(context: Service, gallery: GalleryName) -> Gallery:
    """Its settings, its size and its active model."""
    return Gallery.of(galleries.get(context, gallery))


@router.delete("/{gallery}", summary="Delete a gallery", status_code=204, responses=documented(404))
def delete_gallery(context: Service, gallery: GalleryName) -> None:
    """Erases its people, faces and models, and revokes its keys. `default` comes back empty."""
    erase.delete_gallery(context, gallery)
