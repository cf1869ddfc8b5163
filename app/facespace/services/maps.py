"""A gallery on a plane, and where a probe lands on it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from facespace.services import corpus, identify, uploads
from facespace.services.context import Context
from facespace.services.exhibits import Exhibit
from facespace.services.probes import FaceProbe
from facespace.services.uploads import Upload
from facespace.services.view import shown
from facespace.storage.feature_cache import FeatureRow
from facespace_models.plane import Plane

NEIGHBOURS = 5


@dataclass(frozen=True)
class Spot:
    face_id: str
    person_id: str
    label: str
    x: float
    y: float


@dataclass(frozen=True)
class Neighbour(Spot):
    distance: float


@dataclass(frozen=True)
class Landing:
    answer: identify.Answer[FaceProbe]
    x: float
    y: float
    neighbours: list[Neighbour]


@dataclass(frozen=True)
class Map:
    points: list[Spot]
    dimensions: int
    variance_shown: float
    probe: Landing | None = None


def of_gallery(context: Context, name: str, model_id: str) -> Map:
    exhibit = Exhibit.of(context, name, model_id)
    return _draw(exhibit, exhibit.sample())[0]


def with_probe(
    context: Context,
    name: str,
    model_id: str,
    upload: Upload,
    asked: identify.Asked,
    nearest: int | None,
) -> Map:
    """With `nearest`, the map shows only that many of the probe's candidates."""
    exhibit = Exhibit.of(context, name, model_id)
    probe = FaceProbe(uploads.one_face(context, upload, name, "image"))
    with identify.ready(context, name, [probe], model_id) as view:
        answer = identify.answer(view, probe, asked)
    near = exhibit.faces_of([each.person_id for each in answer.candidates[:nearest]])
    drawn, plane = _draw(exhibit, near if nearest and near else exhibit.sample())

    features = probe.features(exhibit.spec)
    x, y = plane.place(exhibit.projected(features[None]))[0].tolist()
    spots, neighbours = [], []
    if near:
        views, theirs = view.encoder.probe(features), exhibit.features(near)
        spots = _spots(near, plane.place(exhibit.projected(theirs)).tolist())
        neighbours = [
            Neighbour(**vars(spot), distance=shown(view.index.distance(views, signature[None])))
            for spot, signature in zip(spots, view.encoder.enrolled(theirs), strict=True)
        ]
        neighbours.sort(key=lambda each: each.distance)
    points = {spot.face_id: spot for spot in (*drawn.points, *spots)}
    landing = Landing(answer, x, y, neighbours[:NEIGHBOURS])
    return replace(drawn, points=list(points.values()), probe=landing)


def _draw(exhibit: Exhibit, rows: Sequence[FeatureRow]) -> tuple[Map, Plane]:
    projected = exhibit.projected(exhibit.features(rows))
    plane = Plane.fit(projected, corpus.numbered(rows))
    points = _spots(rows, plane.place(projected).tolist())
    return Map(points, projected.shape[1], shown(plane.share)), plane


def _spots(rows: Sequence[FeatureRow], places: list[list[float]]) -> list[Spot]:
    return [
        Spot(row.face_id, row.person_id, row.label, *place)
        for row, place in zip(rows, places, strict=True)
    ]
