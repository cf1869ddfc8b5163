"""Say who is in photos."""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from facespace.cli import folders, options, output
from facespace.cli.batches import DEFAULT_JOBS, Refusal, send_all
from facespace.client import Client
from facespace.client.replies import Eyes, Identified
from facespace.errors import InvalidError

_REASONS = {"too_far": "stranger", "low_quality": "too unclear", "empty_gallery": "nobody enrolled"}


def identify(
    photos: Annotated[list[Path], typer.Argument(exists=True, help="Files, or folders of them.")],
    gallery: options.GalleryOption = "default",
    cropped: options.CroppedOption = False,
    select: options.SelectOption = None,
    eyes: Annotated[
        str | None, typer.Option(metavar="X1,Y1,X2,Y2", help="The centres of the eyes.")
    ] = None,
    false_accept_rate: options.RateOption = None,
    threshold: options.ThresholdOption = None,
    as_json: options.JsonOption = False,
) -> None:
    """Name each face in the photos, or say why it gets no name."""
    points, paths = _points(eyes) if eyes else None, list(dict.fromkeys(_files(photos)))
    if not paths:
        raise InvalidError("no_photos", "There is no photo in that folder.")
    with Client() as client:
        ask = partial(
            client.gallery(gallery).identify,
            eyes=points,
            cropped=cropped,
            select=select,
            false_accept_rate=false_accept_rate,
            threshold=threshold,
        )
        results = send_all("Identifying", paths, ask, DEFAULT_JOBS)

    answers = {path: found for path, found in results.items() if isinstance(found, Identified)}
    if as_json:
        output.print_json([{"file": str(path), **_json(found)} for path, found in results.items()])
    elif answers:
        rows = (row for path, found in answers.items() for row in _rows(path, found))
        output.print_table(("File", "Name", "Distance", "Threshold", "Box"), rows)
    for path, found in results.items():
        if isinstance(found, Refusal):
            output.tell(f"Refused {path}: {found.detail} ({found.code})")
    if len(answers) < len(results):
        raise typer.Exit(1)


def _files(paths: list[Path]) -> Iterator[Path]:
    for path in paths:
        yield from (
            filter(folders.named_as_photo, folders.files_under(path)) if path.is_dir() else [path]
        )


def _points(text: str) -> Eyes:
    try:
        x1, y1, x2, y2 = map(float, re.split(r"[\s,;]+", text.strip()))
    except ValueError:
        raise typer.BadParameter("Give x1,y1,x2,y2.", param_hint="--eyes") from None
    return (x1, y1), (x2, y2)


def _json(found: Identified | Refusal) -> dict[str, object]:
    return {"error": found._asdict()} if isinstance(found, Refusal) else found.model_dump()


def _rows(path: Path, found: Identified) -> Iterator[tuple[object, ...]]:
    if not found.faces:
        yield path, "(no face)", None, None, None
    for face in found.faces:
        name, box = face.label or f"({_REASONS.get(str(face.reason), face.reason)})", face.box
        distance = None if face.distance is None else f"{face.distance:.4f}"
        where = f"{box.width}x{box.height} at {box.x},{box.y}"
        yield path, name, distance, f"{face.threshold:.4f}", where
