"""Enrol, identify and verify."""

from collections.abc import Callable
from typing import Annotated, Any, TypeVar

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from facespace.api.bodies import upload_body
from facespace.api.dependencies import GalleryName, Service
from facespace.api.fields import ShownId, ShownLabel
from facespace.api.problems import documented
from facespace.api.routes.faces import Face
from facespace.api.routes.models import ModelSummary
from facespace.api.uploads import EnrolRequest, IdentifyRequest, VerifyRequest, read_upload
from facespace.services import enrol as enrol_service
from facespace.services import identify as identify_service
from facespace.services.specs import Spec
from facespace.vision.locate import Eyes, LocatedFace

router = APIRouter(
    prefix="/galleries/{gallery}", tags=["Recognition"], responses=documented(400, 404, 409, 413)
)

Result = TypeVar("Result")
Distance = Annotated[float, Field(description="0 for the same image, 2 at most.", examples=[0.41])]
Threshold = Annotated[float, Field(description="The greatest distance accepted.", examples=[0.68])]

_CLICKED = {"image": "/9j/4AAQSkZJRg==", "eyes": [[104, 110], [146, 112]]}
_CROPPED = {"image": "/9j/4AAQSkZJRg==", "cropped": True}


class Box(BaseModel):
    """A rectangle in the photo."""

    x: int = Field(description="The left edge.", examples=[80])
    y: int = Field(description="The top edge.", examples=[64])
    width: int = Field(description="In pixels.", examples=[92])
    height: int = Field(description="In pixels.", examples=[120])


class Place(BaseModel):
    box: Box = Field(description="Around the face: estimated from `eyes`, or the whole image.")
    eyes: Eyes | None = Field(
        description="The left one in the image first. Null for `cropped`.",
        examples=[[[104, 110], [146, 112]]],
    )


class Enrolled(Place, Face):
    """The stored face, and where it lay in the photo."""

    person_created: bool = Field(description="Whether the label was new.")
    warnings: list[str] = Field(description="What keeps the face from matching.", examples=[[]])


class Candidate(BaseModel):
    """A person near the face."""

    model_config = ConfigDict(from_attributes=True)

    label: ShownLabel
    person_id: ShownId = Field(description="The person's id.")
    distance: Distance
    weight: float = Field(description="Their share of the vote.", examples=[0.93])


class Answer(Place):
    """Who one face is."""

    label: str | None = Field(description="Null for an impostor.", examples=["Ada"])
    person_id: ShownId | None = Field(description="Null for an impostor.")
    impostor: bool = Field(description="True whenever no name is given.", examples=[False])
    reason: identify_service.Reason | None = Field(
        description="Why no name is given.", examples=[None]
    )
    distance: Distance | None = Field(description="To the first candidate, if there is one.")
    threshold: Threshold
    candidates: list[Candidate] = Field(description="Up to five, best first, for impostors too.")


class Identified(BaseModel):
    """The faces in a photo."""

    faces: list[Answer] = Field(description="One answer a face.")
    model: ModelSummary


class Verified(BaseModel):
    """Whether a face is who it claims to be."""

    match: bool = Field(description="Whether the distance is within the threshold.")
    distance: Distance
    threshold: Threshold
    model: ModelSummary


@router.post(
    "/enroll",
    summary="Enrol a face",
    status_code=201,
    response_description="The face is stored.",
    responses={200: {"model": Enrolled, "description": "This person already had this face."}},
    openapi_extra=upload_body(
        EnrolRequest,
        eyes={**_CLICKED, "label": "Ada", "metadata": {"badge": 17}},
        cropped={**_CROPPED, "label": "Ada"},
    ),
)
async def enroll(
    request: Request, response: Response, context: Service, gallery: GalleryName
) -> Enrolled:
    """Stores an aligned crop, never the photo. The next identify can already match it.

    A new label creates the person. Sending the same face again is safe.
    """
    body = await read_upload(request, EnrolRequest, context.settings)
    done = await _on_image_thread(
        request, lambda: enrol_service.enrol(context, gallery, body.upload, body.who, body.metadata)
    )
    response.status_code = 201 if done.face_created else 200
    return Enrolled(
        **vars(done.face),
        **_place(done.located),
        person_created=done.person_created,
        warnings=done.warnings,
    )


@router.post(
    "/identify",
    summary="Say who a face is",
    openapi_extra=upload_body(
        IdentifyRequest, eyes=_CLICKED, strict={**_CROPPED, "false_accept_rate": 0.001}
    ),
)
async def identify(request: Request, context: Service, gallery: GalleryName) -> Identified:
    """Gives a label, or flags an impostor when the nearest person is beyond the threshold."""
    body = await read_upload(request, IdentifyRequest, context.settings)
    found = await _on_image_thread(
        request, lambda: identify_service.identify(context, gallery, body.upload, body.strictness)
    )
    named = found.candidates[0] if found.reason is None else None
    answer = Answer(
        **_place(found.face),
        label=named.label if named else None,
        person_id=named.person_id if named else None,
        impostor=named is None,
        reason=found.reason,
        distance=found.candidates[0].distance if found.candidates else None,
        threshold=found.threshold,
        candidates=[Candidate.model_validate(each) for each in found.candidates],
    )
    return Identified(faces=[answer], model=_summary(found.model_id, found.spec))


@router.post(
    "/verify",
    summary="Check a face against a person or a second photo",
    openapi_extra=upload_body(
        VerifyRequest,
        person={**_CLICKED, "label": "Ada"},
        photos={**_CROPPED, "other": _CROPPED["image"], "other_cropped": True},
    ),
)
async def verify(request: Request, context: Service, gallery: GalleryName) -> Verified:
    """Uses the distance and the threshold of identify, on the one claim alone."""
    body = await read_upload(request, VerifyRequest, context.settings)
    found = await _on_image_thread(
        request,
        lambda: identify_service.verify(context, gallery, body.upload, body.claim, body.strictness),
    )
    return Verified(
        match=found.match,
        distance=found.distance,
        threshold=found.threshold,
        model=_summary(found.model_id, found.spec),
    )


async def _on_image_thread(request: Request, work: Callable[[], Result]) -> Result:
    return await to_thread.run_sync(work, limiter=request.app.state.image_threads)


def _place(face: LocatedFace) -> dict[str, Any]:
    x, y, width, height = face.box
    return {"box": Box(x=x, y=y, width=width, height=height), "eyes": face.eyes}


def _summary(model_id: str, spec: Spec) -> ModelSummary:
    return ModelSummary(id=model_id, method=spec.method.name, features=spec.features)
