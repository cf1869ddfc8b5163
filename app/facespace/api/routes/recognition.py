"""Enrol, identify and verify."""

from typing import Annotated, Self

from anyio import to_thread
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, ConfigDict, Field

from facespace.api.access import Caller
from facespace.api.bodies import upload_body
from facespace.api.dependencies import GalleryName, Service
from facespace.api.fields import ShownId, ShownLabel
from facespace.api.places import Place
from facespace.api.problems import documented
from facespace.api.routes.faces import Face
from facespace.api.routes.models import ModelSummary
from facespace.api.uploads import (
    EXAMPLE_IMAGE,
    EnrolRequest,
    IdentifyRequest,
    VerifyRequest,
    on_image_thread,
    read_upload,
)
from facespace.services import enrol
from facespace.services import identify as identify_service
from facespace.services.probes import FaceProbe
from facespace.services.specs import Spec

router = APIRouter(
    prefix="/galleries/{gallery}", tags=["Recognition"], responses=documented(400, 404, 409, 413)
)

Distance = Annotated[float, Field(description="0 for the same image, 2 at most.", examples=[0.41])]
Threshold = Annotated[float, Field(description="The greatest distance accepted.", examples=[0.68])]

_PHOTO = {"image": EXAMPLE_IMAGE}
_CLICKED = {"image": EXAMPLE_IMAGE, "eyes": [[104, 110], [146, 112]]}
_CROPPED = {"image": EXAMPLE_IMAGE, "cropped": True}


class Candidate(BaseModel):
    """A person near the face."""

    model_config = ConfigDict(from_attributes=True)

    label: ShownLabel
    person_id: ShownId = Field(description="The person's id.")
    distance: Distance
    weight: float = Field(description="Their share of the vote.", examples=[0.93])


class Enrolled(Place, Face):
    """The stored face, and where it lay in the photo."""

    person_created: bool = Field(description="Whether the label was new.")
    resembles: Candidate | None = Field(
        description="Someone else whom identify would have named for this face.", examples=[None]
    )
    warnings: list[str] = Field(description="What deserves a second look.", examples=[[]])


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
    candidates: list[Candidate] = Field(
        description="Up to five, best first, for impostors too. An identify key sees only the "
        "person who is named."
    )

    @classmethod
    def of(cls, answer: identify_service.Answer[FaceProbe], *, only_the_name: bool = False) -> Self:
        candidates = answer.candidates
        named = candidates[0] if answer.reason is None else None
        return cls(
            box=answer.probe.face.box,
            eyes=answer.probe.face.eyes,
            label=named.label if named else None,
            person_id=named.person_id if named else None,
            impostor=named is None,
            reason=answer.reason,
            distance=candidates[0].distance if candidates else None,
            threshold=answer.threshold,
            candidates=candidates[: 1 if named else 0] if only_the_name else candidates,
        )


class Identified(BaseModel):
    """The faces in a photo."""

    faces: list[Answer] = Field(description="Largest first. Empty if there is no face.")
    model: ModelSummary


class Verified(BaseModel):
    """Whether a face is who it claims to be."""

    match: bool = Field(description="True if the faces are clear and within the threshold.")
    reason: identify_service.Reason | None = Field(
        description="Why it is no match: `too_far` or `low_quality`.", examples=[None]
    )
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
        photo={**_PHOTO, "label": "Ada", "metadata": {"badge": 17}},
        eyes={**_CLICKED, "label": "Ada"},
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
    probe = await on_image_thread(request, lambda: enrol.examine(context, gallery, body.upload))
    done = await to_thread.run_sync(enrol.store, context, gallery, probe, body.who, body.metadata)
    response.status_code = 201 if done.face_created else 200
    return Enrolled(
        **vars(done.face),
        low_quality=done.face.low_quality,
        box=done.located.box,
        eyes=done.located.eyes,
        resembles=done.resembles,
        person_created=done.person_created,
        warnings=done.warnings,
    )


@router.post(
    "/identify",
    summary="Say who is in a photo",
    openapi_extra=upload_body(
        IdentifyRequest, photo=_PHOTO, eyes=_CLICKED, strict={**_CROPPED, "false_accept_rate": 1e-4}
    ),
)
async def identify(
    request: Request, context: Service, caller: Caller, gallery: GalleryName
) -> Identified:
    """Gives each face a label, or flags it as an impostor and says why."""
    body = await read_upload(request, IdentifyRequest, context.settings)
    asked = identify_service.Asked(body.strictness, may_loosen=caller.trusted)
    found = await on_image_thread(
        request, lambda: identify_service.identify(context, gallery, body.upload, asked)
    )
    faces = [Answer.of(each, only_the_name=not caller.trusted) for each in found.answers]
    return Identified(faces=faces, model=_summary(found.model_id, found.spec))


@router.post(
    "/verify",
    summary="Check a face against a person or a second photo",
    openapi_extra=upload_body(
        VerifyRequest,
        person={**_PHOTO, "label": "Ada"},
        photos={**_PHOTO, "other": EXAMPLE_IMAGE},
    ),
)
async def verify(
    request: Request, context: Service, caller: Caller, gallery: GalleryName
) -> Verified:
    """With embeddings the threshold is that of one comparison, so it is looser than identify's."""
    body = await read_upload(request, VerifyRequest, context.settings)
    asked = identify_service.Asked(body.strictness, may_loosen=caller.trusted)
    found = await on_image_thread(
        request, lambda: identify_service.verify(context, gallery, body.upload, body.claim, asked)
    )
    return Verified(
        match=found.reason is None,
        reason=found.reason,
        distance=found.distance,
        threshold=found.threshold,
        model=_summary(found.model_id, found.spec),
    )


def _summary(model_id: str, spec: Spec) -> ModelSummary:
    return ModelSummary(id=model_id, method=spec.method.name, features=spec.features)
