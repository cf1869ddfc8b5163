"""Recognise, verify and detect the faces in an image."""

from typing import Annotated

from fastapi import APIRouter, Request
from pydantic import AfterValidator, BaseModel, PositiveInt

from facespace.api.compreface import scores
from facespace.api.compreface.access import Caller, GalleryOfKey
from facespace.api.compreface.fields import ImageId, with_images
from facespace.api.compreface.sightings import Face, Options, Reading
from facespace.api.dependencies import Service
from facespace.api.uploads import on_image_thread
from facespace.services import faces, identify
from facespace.services.specs import Strictness
from facespace.services.uploads import Upload
from facespace_models.knn import SHORTLIST

router = APIRouter()

AS_CONFIGURED = identify.Asked(Strictness())  # the protocol has no option for a threshold
PredictionCount = Annotated[PositiveInt, AfterValidator(lambda count: min(count, SHORTLIST))]


class RecognizeOptions(Options):
    prediction_count: PredictionCount = 1
    detect_faces: bool = True


class Found(BaseModel):
    result: list[Face]
    plugins_versions: dict[str, str] | None


class Comparison(BaseModel):
    source_image_face: Face
    face_matches: list[Face]
    plugins_versions: dict[str, str] | None


class Compared(BaseModel):
    result: list[Comparison]


@router.post("/recognition/recognize", response_model_exclude_none=True)
async def recognize(
    request: Request, context: Service, caller: Caller, gallery: GalleryOfKey
) -> Found:
    options, [file] = await with_images(request, RecognizeOptions, "file")

    def work() -> Found:
        reading = Reading(context, gallery, options)
        probes = reading.all_faces(Upload(file, cropped=not options.detect_faces))
        with reading.timed("calculator"):
            found = identify.search(
                context, gallery, probes, AS_CONFIGURED, options.prediction_count
            )
        result = [
            reading.describe(each.probe, subjects=scores.matches(each, trusted=caller.trusted))
            for each in found.answers
        ]
        return Found(result=result, plugins_versions=reading.versions)

    return await on_image_thread(request, work)


@router.post("/recognition/faces/{image_id}/verify", response_model_exclude_none=True)
async def verify_example(
    request: Request, context: Service, caller: Caller, gallery: GalleryOfKey, image_id: ImageId
) -> Found:
    options, [file] = await with_images(request, Options, "file")

    def work() -> Found:
        example, stored = faces.as_probe(context, gallery, image_id)
        reading = Reading(context, gallery, options)
        probes = reading.all_faces(Upload(file))
        with reading.timed("calculator"):
            verdicts = identify.compare(context, gallery, probes, stored, AS_CONFIGURED)
        result = [
            reading.describe(
                probe,
                subject=example.label if caller.trusted or not verdict.reason else scores.UNKNOWN,
                similarity=scores.of_verification(verdict),
            )
            for probe, verdict in zip(probes, verdicts, strict=True)
        ]
        return Found(result=result, plugins_versions=reading.versions)

    return await on_image_thread(request, work)


@router.post("/verification/verify", response_model_exclude_none=True)
async def verify_images(request: Request, context: Service, gallery: GalleryOfKey) -> Compared:
    options, files = await with_images(request, Options, "source_image", "target_image")

    def work() -> Compared:
        reading = Reading(context, gallery, options)
        source, targets = reading.one_face(Upload(files[0])), reading.all_faces(Upload(files[1]))
        with reading.timed("calculator"):
            verdicts = identify.compare(context, gallery, targets, source, AS_CONFIGURED)
        comparison = Comparison(
            source_image_face=reading.describe(source),
            face_matches=[
                reading.describe(target, similarity=scores.of_verification(verdict))
                for target, verdict in zip(targets, verdicts, strict=True)
            ],
            plugins_versions=reading.versions,
        )
        return Compared(result=[comparison])

    return await on_image_thread(request, work)


@router.post("/detection/detect", response_model_exclude_none=True)
async def detect_faces(request: Request, context: Service, gallery: GalleryOfKey) -> Found:
    options, [file] = await with_images(request, Options, "file")

    def work() -> Found:
        reading = Reading(context, gallery, options)
        result = [reading.describe(probe) for probe in reading.all_faces(Upload(file))]
        return Found(result=result, plugins_versions=reading.versions)

    return await on_image_thread(request, work)
