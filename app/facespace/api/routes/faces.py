"""Enrolled faces."""

from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Path, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from facespace.api.bodies import BINARY, Body, json_body, json_fields, validated
from facespace.api.dependencies import GalleryName, Listing, PageQuery, Service, listing
from facespace.api.fields import EXAMPLE_ID, CreatedAt, Id, ShownId, ShownLabel
from facespace.api.problems import documented
from facespace.services import erase, faces
from facespace.vision.embed import Flaw
from facespace.vision.locate import Located

router = APIRouter(prefix="/galleries/{gallery}/faces", tags=["Faces"], responses=documented(404))

FaceId = Annotated[Id, Path(description="The face's id.")]


class Face(BaseModel):
    """A stored crop of one person."""

    model_config = ConfigDict(from_attributes=True)

    id: ShownId = Field(description="The face's id.")
    person_id: ShownId = Field(description="Whose face it is.")
    label: ShownLabel
    located: Located = Field(description="How the face was found in its photo.")
    low_quality: bool = Field(description="True if only pixel models use it.", examples=[False])
    flaw: Flaw | None = Field(description="Why it is of low quality.", examples=[None])
    created_at: CreatedAt


class FacesQuery(PageQuery):
    person_id: Id | None = Field(default=None, description="Only this person's faces.")
    label: str | None = Field(default=None, description="Only the faces with this label.")


class FaceChange(Body):
    person_id: Id = Field(description="The person to move the face to.")


@router.get("", summary="List the faces")
def list_faces(
    request: Request, context: Service, gallery: GalleryName, query: Annotated[FacesQuery, Query()]
) -> Listing[Face]:
    """One page of the gallery's faces, or of one person's."""
    page = faces.page(context, gallery, query.position(), query.person_id, query.label)
    return listing(request, page, Face.model_validate)


@router.get("/{face_id}", summary="Show a face")
def get_face(context: Service, gallery: GalleryName, face_id: FaceId) -> Face:
    """Whose it is, and how it was located."""
    return Face.model_validate(faces.get(context, gallery, face_id))


@router.get(
    "/{face_id}/image",
    summary="See the stored crop",
    response_class=Response,
    responses={200: {"content": {"image/jpeg": BINARY, "image/png": BINARY}}},
)
def get_face_image(context: Service, gallery: GalleryName, face_id: FaceId) -> Response:
    """The crop is all that is kept of the photo."""
    crop = faces.crop(context, gallery, face_id)
    return Response(crop.image, media_type=crop.media_type)


@router.patch(
    "/{face_id}",
    summary="Move a face to another person",
    responses=documented(400, 413),
    openapi_extra=json_body(FaceChange, move={"person_id": EXAMPLE_ID}),
)
async def move_face(
    request: Request, context: Service, gallery: GalleryName, face_id: FaceId
) -> Face:
    """The next identify already uses the new owner."""
    owner = validated(FaceChange, await json_fields(request)).person_id
    return Face.model_validate(
        await to_thread.run_sync(faces.move, context, gallery, face_id, owner)
    )


@router.delete("/{face_id}", summary="Delete a face", status_code=204)
def delete_face(context: Service, gallery: GalleryName, face_id: FaceId) -> None:
    """Erases it at once. The person stays, even with no face left."""
    erase.delete_face(context, gallery, face_id)
