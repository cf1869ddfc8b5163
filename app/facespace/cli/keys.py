"""List, make and revoke API keys."""

from typing import Annotated

import typer

from facespace.cli import output
from facespace.cli.options import JsonOption, no_subcommand
from facespace.client import Client
from facespace.client.replies import Role

app = typer.Typer(help="List, make or revoke API keys.")


@app.callback(invoke_without_command=True)
def list_keys(context: typer.Context, as_json: JsonOption = False) -> None:
    if not no_subcommand(context):
        return
    with Client() as client:
        keys = client.keys()
    if as_json:
        output.print_json(keys)
    else:
        rows = (
            (k.name, k.role, k.gallery or "(all)", k.created_at.astimezone().date(), k.id)
            for k in keys
        )
        output.print_table(("Name", "Role", "Gallery", "Added", "Id"), rows)


app.command("list", help="List the keys, without their secrets.")(list_keys)


@app.command()
def create(
    name: Annotated[str, typer.Argument(help="What the key is for.")] = "",
    role: Annotated[Role, typer.Option(case_sensitive=False, help="What it may do.")] = "identify",
    gallery: Annotated[
        str | None, typer.Option("--gallery", "-g", help="The only gallery that it opens.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Make a key and print its secret, which is never shown again."""
    with Client() as client:
        key = client.create_key(name, role, gallery)
    if as_json:
        output.print_json(key)
    else:
        output.say(key.key)
        output.tell(f"This {key.role} key is not shown again. Its id is {key.id}.")


@app.command()
def revoke(key_id: str) -> None:
    """Refuse this key from its next request on."""
    with Client() as client:
        client.revoke_key(key_id)
    output.tell("The key is revoked.")
