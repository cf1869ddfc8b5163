"""Examples, which are the gallery's faces."""

import math
from contextlib import suppress
from typing import Annotated, Self

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import AfterValidator, BaseModel, Field, RootModel

from facespace.api.bodies import json_value
from facespace.api.compreface.access import GalleryOfKey
from facespace.api.compreface.errors import Code, RefusalError
from facespace.api.compreface.fields import Fields, ImageId, parsed, query, with_images
from facespace.api.compreface.sightings import Sureness
from facespace.api.compreface.subjects import Deleted
from facespace.api.dependencies import Service
from facespace.api.uploads import on_image_thread
from facespace.errors import NotFoundError
from facespace.services import enrol, erase, faces
from facespace.services.people import Who, checked_label
from facespace.services.uploads import Upload
from facespace.storage.faces import Face

router = APIRouter(prefix="/recognition/faces")

_PAGE_SIZE = 20
_Bounded = Annotated[int, Field(lt=2**31)]


class AddOptions(Sureness):
    subject: str | None = None


class PageOptions(Fields):
    """Like CompreFace, it takes the default for a number that is too low."""

    page: Annotated[_Bounded, AfterValidator(lambda page: max(page, 0))] = 0
    size: Annotated[_Bounded, AfterValidator(lambda n: n if n > 0 else _PAGE_SIZE)] = _PAGE_SIZE
    subject: str = ""


class ImageIds(RootModel[Annotated[list[ImageId], Field(fail_fast=True)]]):
    pass


class Example(BaseModel):
    image_id: str
    subject: str

    @classmethod
    def of(cls, face: Face) -> Self:
        return cls(image_id=face.id, subject=face.label)


class Examples(BaseModel):
    faces: list[Example]
    page_number: int
    page_size: int
    total_pages: int
    total_elements: int


@router.post("", status_code=201)
async def add_example(request: Request, context: Service, gallery: GalleryOfKey) -> Example:
    options, [file] = await with_images(request, AddOptions, "file")
    if options.subject is None:
        raise RefusalError(Code.NO_PARAMETER, "Say whose face it is, with ?subject=NAME.")
    who = Who(None, checked_label(options.subject, context.settings))
    probe = await on_image_thread(request, lambda: enrol.examine(context, gallery, Upload(file)))
    options.require(probe.face)
    stored = await to_thread.run_sync(enrol.store, context, gallery, probe, who, None)
    return Example.of(stored.face)


@router.get("")
def list_examples(request: Request, context: Service, gallery: GalleryOfKey) -> Examples:
    asked = parsed(PageOptions, query(request))
    skip = asked.page * asked.size
    found, total = faces.numbered(context, gallery, asked.subject or None, skip, asked.size)
    return Examples(
        faces=[Example.of(face) for face in found],
        page_number=asked.page,
        page_size=asked.size,
        total_pages=math.ceil(total / asked.size),
        total_elements=total,
    )


@router.delete("")
def delete_examples_of_subject(
    request: Request, context: Service, gallery: GalleryOfKey
) -> Deleted:
    """The subject goes too. A missing name is refused, since a typo must not empty a gallery."""
    subject = query(request).get("subject", "")
    if not subject.strip():
        raise RefusalError(
            Code.INVALID,
            "Say whose examples to delete, with ?subject=NAME. To delete everyone, call "
            "DELETE /api/v1/recognition/subjects.",
        )
    with suppress(NotFoundError):
        return Deleted(deleted=erase.delete_person(context, gallery, Who(None, subject)).face_count)
    return Deleted(deleted=0)


@router.post("/delete")
async def delete_examples(
    request: Request, context: Service, gallery: GalleryOfKey
) -> list[Example]:
    ids = set(parsed(ImageIds, await json_value(request)).root)
    deleted = await to_thread.run_sync(erase.delete_faces, context, gallery, ids)
    return [Example.of(face) for face in deleted]


@router.delete("/{image_id}")
def delete_example(context: Service, gallery: GalleryOfKey, image_id: ImageId) -> Example:
    return Example.of(erase.delete_face(context, gallery, image_id))


@router.get("/{image_id}/img")
def get_example_image(context: Service, gallery: GalleryOfKey, image_id: ImageId) -> Response:
    """The stored crop. CompreFace answers an unknown id with an empty body."""
    image = b""
    with suppress(NotFoundError):
        image = faces.crop(context, gallery, image_id).image
    return Response(image, media_type="application/octet-stream")
