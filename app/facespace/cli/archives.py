"""Export and restore a gallery."""

import json
import zipfile
from pathlib import Path
from typing import Annotated

import typer

from facespace.cli import output
from facespace.cli.options import GalleryOption, JsonOption
from facespace.cli.output import counted
from facespace.client import Client
from facespace.errors import ConflictError, InvalidError


def export(
    file: Annotated[
        Path | None, typer.Argument(dir_okay=False, help="By default GALLERY.zip, here.")
    ] = None,
    gallery: GalleryOption = "default",
    force: Annotated[bool, typer.Option("--force", help="Overwrite the file.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Save a gallery with its people, faces and models as one archive."""
    file = file or Path(f"{gallery}.zip")
    if file.exists() and not force:
        raise ConflictError("file_exists", f"{file} exists. Name another file, or add --force.")
    if not file.parent.is_dir():
        raise InvalidError("no_folder", f"There is no folder {file.parent}.")
    with Client() as client:
        client.gallery(gallery).export(file)
    size = file.stat().st_size
    if as_json:
        output.print_json({"gallery": gallery, "file": str(file), "bytes": size})
    else:
        output.say(f"Exported {gallery} to {file} ({size / 1e6:,.1f} MB). It is not encrypted.")


def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="What export wrote.")],
    gallery: Annotated[
        str | None, typer.Option("--gallery", "-g", help="By default the one that was exported.")
    ] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Erase what it holds.")] = False,
    as_json: JsonOption = False,
) -> None:
    """Fill a new or empty gallery from an archive."""
    with Client() as client:
        info = client.gallery(gallery or _gallery_of(file)).restore(file, replace=replace)
    if as_json:
        output.print_json(info)
    else:
        people, faces = counted(info.people, "person", "people"), counted(info.faces, "face")
        output.say(f"Restored {people} and {faces} into {info.name}.")


def _gallery_of(file: Path) -> str:
    try:
        with zipfile.ZipFile(file) as archive:
            return str(json.loads(archive.read("manifest.json"))["gallery"])
    except Exception:  # zipfile has many ways to fail on a damaged directory
        raise InvalidError(
            "damaged_archive", f"{file} is damaged or no Facespace archive. Nothing was changed."
        ) from None
