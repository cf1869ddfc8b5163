"""Look at a photo and its crop before enrolling."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facespace.api.bodies import upload_body
from facespace.api.dependencies import GalleryName, Service
from facespace.api.fields import DataUrl, data_url
from facespace.api.places import Place
from facespace.api.problems import documented
from facespace.api.uploads import (
    EXAMPLE_IMAGE,
    ImageFields,
    PhotoRequest,
    on_image_thread,
    read_upload,
)
from facespace.services import previews
from facespace.services.uploads import Upload

router = APIRouter(tags=["Recognition"], responses=documented(400, 413))


class Preview(BaseModel):
    """A photo as the service sees it."""

    width: int = Field(description="Of the full-size photo, upright.", examples=[3024])
    height: int = Field(description="Of the full-size photo, upright.", examples=[4032])
    image: DataUrl = Field(description=f"A JPEG of up to {previews.PREVIEW_SIDE} pixels a side.")


class Aligned(Place):
    """What enrolling would store, and what a pixel model would see of it."""

    crop: DataUrl = Field(description="The crop that would be stored.")
    grey: DataUrl = Field(description="The active model's grey crop, or else the default one.")
    clahe: DataUrl = Field(description="That crop after CLAHE.")
    warnings: list[str] = Field(description="What deserves a second look.", examples=[[]])


@router.post(
    "/preview",
    summary="Turn any photo into an upright JPEG",
    openapi_extra=upload_body(PhotoRequest, photo={"image": EXAMPLE_IMAGE}),
)
async def preview(request: Request, context: Service) -> Preview:
    """For formats that browsers do not show, such as HEIC. Stores nothing."""
    body = await read_upload(request, PhotoRequest, context.settings)
    size, jpeg = await on_image_thread(request, lambda: previews.photo(context, Upload(body.image)))
    return Preview(width=size[0], height=size[1], image=data_url(jpeg, "image/jpeg"))


@router.post(
    "/galleries/{gallery}/align",
    summary="See a face's crop before enrolling it",
    responses=documented(404, 409),
    openapi_extra=upload_body(ImageFields, photo={"image": EXAMPLE_IMAGE}),
)
async def align(request: Request, context: Service, gallery: GalleryName) -> Aligned:
    """Locates and refuses a face exactly as enrol does, and stores nothing."""
    body = await read_upload(request, ImageFields, context.settings)
    found = await on_image_thread(request, lambda: previews.align(context, gallery, body.upload))
    return Aligned(
        box=found.face.box,
        eyes=found.face.eyes,
        crop=data_url(found.crop.image, found.crop.media_type),
        grey=data_url(found.grey, "image/png"),
        clahe=data_url(found.clahe, "image/png"),
        warnings=found.warnings,
    )
