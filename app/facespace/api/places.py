"""Where a face lies in a photo, as replies show it."""

from pydantic import BaseModel, ConfigDict, Field

from facespace.vision.locate import Eyes


class Box(BaseModel):
    """A rectangle in the photo."""

    model_config = ConfigDict(from_attributes=True)

    x: int = Field(description="The left edge.", examples=[80])
    y: int = Field(description="The top edge.", examples=[64])
    width: int = Field(description="In pixels.", examples=[92])
    height: int = Field(description="In pixels.", examples=[120])


class Place(BaseModel):
    box: Box = Field(
        description="Around the face: as detected, estimated from `eyes`, or the whole image."
    )
    eyes: Eyes | None = Field(
        description="The left one in the image first. Null for `cropped`.",
        examples=[[[104, 110], [146, 112]]],
    )
