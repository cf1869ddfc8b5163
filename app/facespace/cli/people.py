"""List, rename, merge and delete people."""

from typing import Annotated

import typer

from facespace.cli import output
from facespace.cli.options import GalleryOption, JsonOption, no_subcommand
from facespace.cli.output import counted, inert
from facespace.client import Client, Gallery
from facespace.client.replies import Person
from facespace.errors import NotFoundError

app = typer.Typer(help="List, rename, merge or delete people.")

Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


@app.callback(invoke_without_command=True)
def list_people(
    context: typer.Context,
    gallery: GalleryOption = "default",
    search: Annotated[str | None, typer.Option(help="Only labels with these words.")] = None,
    as_json: JsonOption = False,
) -> None:
    if no_subcommand(context):
        with Client() as client:
            _print(list(client.gallery(gallery).people(search)), as_json)


app.command("list", help="List the people, oldest first.")(list_people)


@app.command()
def rename(
    label: str, new_label: str, gallery: GalleryOption = "default", as_json: JsonOption = False
) -> None:
    """Give a person another label."""
    with Client() as client:
        target = client.gallery(gallery)
        _print(target.rename(_find(target, label).id, new_label), as_json)


@app.command()
def merge(
    label: str, into: str, gallery: GalleryOption = "default", as_json: JsonOption = False
) -> None:
    """Give one person's faces to another, and remove the first."""
    with Client() as client:
        target = client.gallery(gallery)
        _print(target.merge(_find(target, label).id, _find(target, into).id), as_json)


@app.command()
def delete(
    label: str, gallery: GalleryOption = "default", yes: Yes = False, as_json: JsonOption = False
) -> None:
    """Erase a person and their faces."""
    with Client() as client:
        target = client.gallery(gallery)
        person = _find(target, label)
        what = f"{person.label} and {counted(person.face_count, 'face')} from {gallery}"
        if not yes:
            typer.confirm(inert(f"Erase {what}?"), abort=True, err=True)
        target.delete_person(person.id)
    if as_json:
        output.print_json(person)
    else:
        output.say(f"Erased {what}.")


def _find(gallery: Gallery, label: str) -> Person:
    if (person := gallery.person(label)) is None:
        raise NotFoundError("person_not_found", f"Nobody in {gallery.name} has the label {label}.")
    return person


def _print(found: Person | list[Person], as_json: bool) -> None:
    if as_json:
        output.print_json(found)
        return
    people = found if isinstance(found, list) else [found]
    rows = ((p.label, p.face_count, p.created_at.astimezone().date(), p.id) for p in people)
    output.print_table(("Label", "Faces", "Added", "Id"), rows)
