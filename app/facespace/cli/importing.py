"""Enrol a folder of people."""

from pathlib import Path
from typing import Annotated

import typer

from facespace.cli import folders, import_plan, output
from facespace.cli.batches import DEFAULT_JOBS, Refusal, send_all
from facespace.cli.import_plan import Plan
from facespace.cli.options import CroppedOption, GalleryOption, JsonOption, SelectOption
from facespace.cli.output import counted
from facespace.client import ApiError, Client, Gallery
from facespace.client.replies import Enrolled
from facespace.errors import InvalidError

_NO_PHOTO = ("not_an_image", "image_too_large", "body_too_large")


def import_folder(
    folder: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="It holds a sub-folder a person.")
    ],
    gallery: GalleryOption = "default",
    cropped: CroppedOption = False,
    select: SelectOption = None,
    eyes: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="A CSV with columns file, x1, y1, x2, y2."),
    ] = None,
    nested: Annotated[
        bool, typer.Option("--nested", help="All sub-folders of a person's folder show them.")
    ] = False,
    jobs: Annotated[
        int, typer.Option(min=1, max=64, help="How many photos to send at a time.")
    ] = DEFAULT_JOBS,
    as_json: JsonOption = False,
) -> None:
    """Enrol each sub-folder as one person. Running it again adds only what is new."""
    plan = import_plan.of_folder(folder, nested=nested)
    if not plan.labels and not plan.refused:
        raise InvalidError("no_photos", f"{folder} has no sub-folder with photos.")
    if eyes:
        import_plan.add_eyes(plan, folder, eyes)
    with Client() as client:
        target = client.gallery(gallery)
        if plan.labels:
            _create(target)

        def enrol(path: Path) -> Enrolled | Refusal:
            if path in plan.eyes:
                return target.enrol(path, plan.labels[path], eyes=plan.eyes[path])
            try:
                return target.enrol(path, plan.labels[path], cropped=cropped, select=select)
            except ApiError as error:
                if eyes and error.code == "weights_unavailable":
                    detail = f"{eyes.name} has no row for it, and the server has no detector."
                    return Refusal("no_eyes", detail)
                raise

        results = send_all("Enrolling", list(plan.labels), enrol, jobs)

    enrolled: dict[Path, Enrolled] = {}
    for path, result in results.items():
        if not isinstance(result, Refusal):
            enrolled[path] = result
        elif result.code in _NO_PHOTO and not folders.named_as_photo(path):
            plan.passed_over.append(path)
        else:
            plan.refused[path] = result
    (_print_json if as_json else _print_report)(gallery, plan, enrolled)
    if plan.refused or not enrolled:
        raise typer.Exit(1)


def _create(gallery: Gallery) -> None:
    try:
        gallery.create()
    except ApiError as error:
        if error.code != "forbidden":  # an enrol key may fill a gallery, but not make one
            raise


def _print_json(gallery: str, plan: Plan, enrolled: dict[Path, Enrolled]) -> None:
    new = sum(face.created for face in enrolled.values())
    output.print_json(
        {
            "gallery": gallery,
            "people": len({face.person_id for face in enrolled.values()}),
            "enrolled": new,
            "already_enrolled": len(enrolled) - new,
            "refused": [{"file": str(p), **why._asdict()} for p, why in plan.refused.items()],
            "warnings": [
                {"file": str(path), "face_id": face.id, "detail": warning}
                for path, face in enrolled.items()
                for warning in face.warnings
            ],
            "passed_over": [str(path) for path in plan.passed_over],
        }
    )


def _print_report(gallery: str, plan: Plan, enrolled: dict[Path, Enrolled]) -> None:
    new = {path: face for path, face in enrolled.items() if face.created}
    for path, face in new.items():
        for warning in face.warnings:
            output.say(f"Check {path}: {warning}")
    for path, refusal in plan.refused.items():
        output.say(f"Refused {path}: {refusal.detail} ({refusal.code})")
    people = counted(len({face.person_id for face in new.values()}), "person", "people")
    what = f"{counted(len(new), 'photo')} of {people}" if new else "nothing new"
    summary = f"Enrolled {what} in {gallery}."
    for count, kind in (
        (len(enrolled) - len(new), "Already there"),
        (len(plan.refused), "Refused"),
        (len(plan.passed_over), "Not photos"),
    ):
        summary += f" {kind}: {count:,}." if count else ""
    output.say(summary)
