"""The commands that work on this machine's data folder.

They import the service only when they run, so that the client's commands start quickly.
"""

import logging.config
import math
import os
import signal
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from typing import Annotated

import typer
lazy import uvicorn

from facespace import logs, memory
from facespace.admin_key import admin_key, key_file
from facespace.settings import Settings
lazy from facespace.services import galleries, weights
lazy from facespace.services.context import Context
lazy from facespace.vision import cores

# A fifth of a request is Python, of which a process runs one thread at a time.
_THREADS_A_WORKER = 4
_GRACE_SECONDS = 7  # Docker kills a process ten seconds after it asks it to stop


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=1, max=65535, help="The port to listen on.")] = 8000,
    workers: Annotated[
        int | None,
        typer.Option(min=1, help="How many processes answer.", show_default="one for 4 cores"),
    ] = None,
) -> None:
    """Migrate the database, and serve the API and the console."""
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or it starts threads with buffers, never to use them
    memory.share_one_heap()
    settings = Settings()
    context = Context(settings)
    with closing(context.database):
        admin_key(settings)
        galleries.prepare(context)
    threads = cores.budget(settings)
    workers = workers or math.ceil(threads / _THREADS_A_WORKER)
    threads = math.ceil(threads / workers)
    os.environ["FACESPACE_THREADS"] = str(threads)  # each worker reads its own share
    for name, size in memory.default_budgets(workers).items():
        if name not in settings.model_fields_set:
            os.environ[f"FACESPACE_{name.upper()}"] = str(size)

    typer.echo(f"Data folder: {settings.data_dir}")
    if settings.api_key is None:
        typer.echo(f"Admin key:   run `facespace admin-key`, or read {key_file(settings)}")
    else:
        typer.echo("Admin key:   the value of FACESPACE_API_KEY")
    typer.echo(f"Weights:     {weights.folder(settings)}")
    typer.echo(f"Workers:     {workers} x {threads} threads")
    address = f"http://{f'[{host}]' if ':' in host else host}:{port}"
    typer.echo(f"Console:     {address}/")
    typer.echo(f"API docs:    {address}/docs")
    logging.config.dictConfig(log_config := logs.configuration(settings.log_level))
    weights.provide_in_background(settings)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # uvicorn raises it again once stopped
    with _shared_metrics() if workers > 1 else nullcontext():
        uvicorn.run(
            "facespace.api.app:create_app",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http="facespace.api.connections:Connection",
            ws="none",
            log_config=log_config,
            access_log=False,  # a query string can hold a label
            server_header=False,
            # Longer than clients and proxies wait, or their request would race the server's close.
            timeout_keep_alive=130,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )


@contextmanager
def _shared_metrics() -> Iterator[None]:
    """Workers count in mapped files. On a full disk, touching one would end the process."""
    in_memory = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(prefix="facespace-", dir=in_memory) as folder:
        os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        yield


def print_admin_key() -> None:
    """Print the key that the service on this data folder accepts."""
    typer.echo(admin_key(Settings()))


def provide_weights() -> None:
    """Fetch the neural networks' weights, or check those that are there."""
    settings = Settings()
    weights.provide(settings)
    for file in weights.FILES:
        typer.echo(f"{weights.folder(settings) / file.name}: OK")
