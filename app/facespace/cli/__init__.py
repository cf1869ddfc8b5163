"""The `facespace` command."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Annotated

import typer
import uvicorn
from pydantic import ValidationError

from facespace.errors import FacespaceError
from facespace.services import keys, weights
from facespace.settings import Settings

app = typer.Typer(
    help="A self-hosted face recognition service.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)


@app.command()
def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="How many processes answer.")] = 1,
) -> None:
    """Migrate the database and serve the API."""
    # Imported here so that the other commands start without NumPy and OpenCV.
    from facespace.services import galleries
    from facespace.services.context import Context

    with _plain_errors():
        settings = Settings()
        keys.admin_key(settings)
        context = Context(settings)
        with closing(context.database):
            galleries.prepare(context)

    typer.echo(f"Data folder: {settings.data_dir}")
    if settings.api_key is None:
        typer.echo(f"Admin key:   run `facespace admin-key`, or read {keys.key_file(settings)}")
    else:
        typer.echo("Admin key:   the value of FACESPACE_API_KEY")
    typer.echo(f"Weights:     {weights.folder(settings)}")
    typer.echo(f"API docs:    http://{f'[{host}]' if ':' in host else host}:{port}/docs")
    weights.provide_in_background(settings)
    uvicorn.run(
        "facespace.api.app:create_app",
        factory=True,
        host=host,
        port=port,
        workers=workers,
        access_log=False,  # a query string can hold a label
        server_header=False,
        timeout_graceful_shutdown=5,
    )


@app.command()
def admin_key() -> None:
    """Print the key that the service on this data folder accepts."""
    with _plain_errors():
        typer.echo(keys.admin_key(Settings()))


@app.command("weights")
def provide_weights() -> None:
    """Fetch the neural networks' weights, or check those that are there."""
    with _plain_errors():
        settings = Settings()
        weights.provide(settings)
    for file in weights.FILES:
        typer.echo(f"{weights.folder(settings) / file.name}: OK")


@contextmanager
def _plain_errors() -> Iterator[None]:
    """End with one line a problem, instead of a traceback."""
    try:
        yield
    except ValidationError as error:
        for found in error.errors():
            typer.echo(f"FACESPACE_{str(found['loc'][0]).upper()}: {found['msg']}", err=True)
        raise typer.Exit(1) from None
    except (FacespaceError, OSError) as error:
        typer.echo(str(error), err=True)
        raise typer.Exit(1) from None
