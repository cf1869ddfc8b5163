"""Find faces without naming them."""

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facespace.api.bodies import upload_body
from facespace.api.dependencies import Service
from facespace.api.places import Place
from facespace.api.problems import documented
from facespace.api.uploads import EXAMPLE_IMAGE, DetectRequest, on_image_thread, read_upload
from facespace.services import uploads
from facespace.vision.frames import Point, as_pairs
from facespace.vision.locate import box_of, eyes_of

router = APIRouter(tags=["Recognition"], responses=documented(400, 409, 413))


class DetectedFace(Place):
    """One face in the photo."""

    landmarks: list[Point] = Field(
        description="The eyes, the tip of the nose and the corners of the mouth. Each pair starts "
        "with the one that is on the left when the face is upright.",
        examples=[[[104, 110], [146, 112], [126, 135], [107, 156], [142, 158]]],
    )
    score: float = Field(description="How sure the detector is, up to 1.", examples=[0.94])


class Detected(BaseModel):
    """The faces in a photo."""

    faces: list[DetectedFace] = Field(description="Largest first. Empty if there is none.")
    width: int = Field(description="Of the photo as a viewer shows it.", examples=[250])
    height: int = Field(description="Of the photo as a viewer shows it.", examples=[250])


@router.post(
    "/detect",
    summary="Find the faces in a photo",
    openapi_extra=upload_body(DetectRequest, photo={"image": EXAMPLE_IMAGE}),
)
async def detect(request: Request, context: Service) -> Detected:
    """Stores nothing, and uses no gallery."""
    body = await read_upload(request, DetectRequest, context.settings)
    size, found = await on_image_thread(request, lambda: uploads.detect(context, body.upload))
    faces = [
        DetectedFace(
            box=box_of(face, size),
            eyes=eyes_of(face, size),
            landmarks=as_pairs(face.landmarks),
            score=round(face.score, 4),
        )
        for face in found
    ]
    return Detected(faces=faces, width=size[0], height=size[1])
