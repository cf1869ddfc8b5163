"""The requests that carry images."""

from collections.abc import Callable, Collection
from dataclasses import replace
from typing import Annotated, Any, Self

import pydantic_core
from fastapi import Request
from pydantic import BaseModel, BeforeValidator, Field, model_validator

from facespace.api.bodies import BYTES_BESIDE_IMAGES, Body, form_or_json_fields, validated
from facespace.api.capacity import capacity_of
from facespace.api.fields import EyePoints, FaceSize, Id, Image, Metadata, StrictnessFields, lower
from facespace.errors import TooLargeError
from facespace.services.people import Who
from facespace.services.uploads import Select, Upload
from facespace.settings import Settings

EXAMPLE_IMAGE = "/9j/4AAQSkZJRg=="


class PhotoRequest(Body):
    image: Image = Field(description="The photo: a file in a form, base64 in JSON.")


class DetectRequest(PhotoRequest):
    select: Annotated[Select, BeforeValidator(lower)] | None = Field(
        default=None,
        description="Take one detected face: the largest, or the one nearest the photo's centre.",
    )
    min_face_size: FaceSize | None = Field(
        default=None,
        description="The width in pixels of the smallest face to detect. It overrides the "
        "gallery's setting.",
    )

    @property
    def upload(self) -> Upload:
        return Upload(self.image, select=self.select, min_face_size=self.min_face_size)


class ImageFields(DetectRequest):
    eyes: EyePoints | None = Field(
        default=None,
        description="The centres of the eyes, in either order: `x1,y1,x2,y2` in a form, "
        "`[[x1,y1],[x2,y2]]` in JSON.",
    )
    cropped: bool = Field(default=False, description="The image is just the face.")

    @model_validator(mode="after")
    def _located_one_way(self) -> Self:
        if self.eyes and self.cropped:
            raise ValueError("Send eyes or cropped=true, not both")
        return self

    @property
    def upload(self) -> Upload:
        return replace(super().upload, eyes=self.eyes, cropped=self.cropped)


class PersonFields(Body):
    label: str | None = Field(default=None, description="The person's label, in any letter case.")
    person_id: Id | None = Field(default=None, description="The person's id, instead of `label`.")

    @property
    def who(self) -> Who:
        return Who(self.person_id, self.label)


class EnrolRequest(PersonFields, ImageFields):
    metadata: Metadata | None = Field(
        default=None, description="A JSON object, added key by key to the person's metadata."
    )

    @model_validator(mode="after")
    def _one_person(self) -> Self:
        if (self.label is None) == (self.person_id is None):
            raise ValueError("Send either label or person_id, to say whose face it is")
        return self


class IdentifyRequest(StrictnessFields, ImageFields):
    pass


class VerifyRequest(StrictnessFields, PersonFields, ImageFields):
    other: Image | None = Field(default=None, description="A second photo, instead of a person.")
    other_eyes: EyePoints | None = Field(default=None, description="`eyes` for `other`.")
    other_cropped: bool = Field(default=False, description="`cropped` for `other`.")

    @model_validator(mode="after")
    def _one_claim(self) -> Self:
        if [self.label, self.person_id, self.other].count(None) != 2:
            raise ValueError("Send exactly one of label, person_id and other, to compare with")
        if self.other_eyes and self.other_cropped:
            raise ValueError("Send other_eyes or other_cropped=true, not both")
        if self.other is None and (self.other_eyes or self.other_cropped):
            raise ValueError("other_eyes and other_cropped describe other. Send that image too")
        return self

    @property
    def claim(self) -> Who | Upload:
        if self.other is None:
            return self.who
        return replace(
            self.upload, data=self.other, eyes=self.other_eyes, cropped=self.other_cropped
        )


async def read_upload[WithImage: PhotoRequest](
    request: Request, model: type[WithImage], settings: Settings
) -> WithImage:
    images = ("image", "other") if model is VerifyRequest else ("image",)
    return validated(model, await fields_with_images(request, model, images, settings))


async def fields_with_images(
    request: Request, model: type[BaseModel], images: Collection[str], settings: Settings
) -> dict[str, Any]:
    """Of the model's fields, only `images` may be large."""
    capacity_of(request).images.require_room()
    in_base64 = settings.max_image_bytes * 137 // 100  # four for three, and line breaks
    fields = await form_or_json_fields(request, len(images) * in_base64 + BYTES_BESIDE_IMAGES)
    # An unknown field is left to the model, since it may be the image under a wrong name.
    others = (fields.keys() & model.model_fields.keys()) - {*images}
    if sum(_size(fields[name]) for name in others) > BYTES_BESIDE_IMAGES:
        raise TooLargeError(
            "body_too_large",
            f"The fields beside the image are over the limit of {BYTES_BESIDE_IMAGES:,} bytes.",
        )
    return fields


def _size(value: object) -> int:
    return len(value if isinstance(value, str | bytes) else pydantic_core.to_json(value))


async def on_image_thread[Result](request: Request, work: Callable[[], Result]) -> Result:
    return await capacity_of(request).images.run(work)
