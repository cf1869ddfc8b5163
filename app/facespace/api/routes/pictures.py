"""The data behind a model's pictures."""

from typing import Annotated, Self

from fastapi import APIRouter, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from facespace.api.bodies import Body, upload_body
from facespace.api.capacity import capacity_of
from facespace.api.dependencies import GalleryName, Service
from facespace.api.fields import DataUrl, ShownId, ShownLabel, data_url
from facespace.api.problems import documented
from facespace.api.routes.models import ModelId
from facespace.api.routes.recognition import Answer, Distance, Threshold
from facespace.api.uploads import EXAMPLE_IMAGE, IdentifyRequest, on_image_thread, read_upload
from facespace.services import basis, maps, tradeoff
from facespace.services.exhibits import MOST_FACES, MOST_PEOPLE
from facespace.services.identify import Asked
from facespace_models.pictures import Kind

router = APIRouter(
    prefix="/galleries/{gallery}/models/{model_id}",
    tags=["Pictures"],
    responses=documented(404, 409),
)


class BasisQuery(Body):
    count: int = Field(default=12, ge=1, le=100, description="How many axes, at most.")


class Basis(BaseModel):
    """A model as images."""

    kind: Kind = Field(
        description="`basis`: the vectors themselves. `mean_parts`: the part of the mean face "
        "that each vector of 2DPCA carries. `patterns`: how the gallery's pixels change along "
        "each axis, where the axes are no images."
    )
    mean: DataUrl = Field(description="The mean face.")
    axes: list[DataUrl] = Field(description="Best first. Mid-grey is zero.")


class Position(BaseModel):
    model_config = ConfigDict(from_attributes=True)

    x: float = Field(description="In the projection's units.", examples=[-0.42])
    y: float = Field(description="In the same units.", examples=[0.17])


class MapPoint(Position):
    """An enrolled face."""

    face_id: ShownId = Field(description="The face's id.")
    person_id: ShownId = Field(description="Whose face it is.")
    label: ShownLabel


class Neighbour(MapPoint):
    """An enrolled face near the probe, by the distance that identify uses."""

    distance: Distance


class MapProbe(Position):
    """Where a probe lands."""

    answer: Answer
    neighbours: list[Neighbour] = Field(
        description=f"The {maps.NEIGHBOURS} nearest faces of its candidates, nearest first."
    )


class Map(BaseModel):
    """Projected faces, on the plane that sets their people furthest apart."""

    points: list[MapPoint] = Field(
        description=f"Up to {MOST_FACES} faces of {MOST_PEOPLE} people, and a probe's candidates."
    )
    dimensions: int = Field(description="How many the projection has.", examples=[29])
    variance_shown: float = Field(description="The plane's share. 1 hides nothing.", examples=[0.2])
    probe: MapProbe | None = Field(description="Null unless a photo was sent.")

    @classmethod
    def of(cls, drawn: maps.Map) -> Self:
        probe = drawn.probe and {**vars(drawn.probe), "answer": Answer.of(drawn.probe.answer)}
        return cls.model_validate({**vars(drawn), "probe": probe})


class MapRequest(IdentifyRequest):
    nearest: Annotated[int, Field(ge=1, le=5)] | None = Field(
        default=None, description="Map only this many of the nearest people, on their own plane."
    )


class RateCost(BaseModel):
    """What one false-accept rate does to the held-out probes. Null where there were none."""

    false_accept_rate: float = Field(description="The rate asked for.", examples=[0.01])
    threshold: Threshold
    identification_rate: float | None = Field(
        description="Known probes that get the right name.", examples=[0.84]
    )
    misidentification_rate: float | None = Field(
        description="Known probes that get a wrong name.", examples=[0]
    )
    strangers_named: float | None = Field(
        description="Strangers' probes that get any name.", examples=[0.007]
    )


class Distances(BaseModel):
    """From held-out probes to their first candidate, in rising order."""

    right: list[Distance] = Field(description="Of known probes whose first candidate is right.")
    wrong: list[Distance] = Field(description="Of the other known probes.")
    strangers: list[Distance] = Field(description="Of people who were left out of the gallery.")
    rates: list[RateCost] = Field(description="With thresholds for the gallery as it is now.")


@router.get("/basis", summary="See the mean face and the basis")
async def get_basis(
    request: Request,
    context: Service,
    gallery: GalleryName,
    model_id: ModelId,
    query: Annotated[BasisQuery, Query()],
) -> Basis:
    """For `pca` these are the eigenfaces."""
    found = await on_image_thread(
        request, lambda: basis.of_model(context, gallery, model_id, query.count)
    )
    mean, *axes = (data_url(png, "image/png") for png in (found.mean, *found.axes))
    return Basis(kind=found.kind, mean=mean, axes=axes)


@router.get("/map", summary="Map the gallery in two dimensions")
async def get_map(
    request: Request, context: Service, gallery: GalleryName, model_id: ModelId
) -> Map:
    """LDA on three people has two dimensions, so its map is the whole projection."""
    return Map.of(
        await on_image_thread(request, lambda: maps.of_gallery(context, gallery, model_id))
    )


@router.post(
    "/map",
    summary="Put a probe on the map",
    responses=documented(400, 413),
    openapi_extra=upload_body(MapRequest, photo={"image": EXAMPLE_IMAGE, "nearest": 3}),
)
async def map_probe(
    request: Request, context: Service, gallery: GalleryName, model_id: ModelId
) -> Map:
    """The model need not be active. Nearness on the plane is no verdict: `answer` is."""
    body = await read_upload(request, MapRequest, context.settings)
    probe = body.upload, Asked(body.strictness), body.nearest
    return Map.of(
        await on_image_thread(request, lambda: maps.with_probe(context, gallery, model_id, *probe))
    )


@router.get("/distances", summary="See what each false-accept rate costs")
async def get_distances(
    request: Request, context: Service, gallery: GalleryName, model_id: ModelId
) -> Distances:
    """A trained model has these from its training. Untrained embeddings are measured now."""
    found = await capacity_of(request).measuring.run(
        lambda: tradeoff.of_model(context, gallery, model_id)
    )
    return Distances.model_validate(found, from_attributes=True)
