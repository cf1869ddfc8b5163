"""Assemble the application."""

import gc
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from fastapi import APIRouter, Depends, FastAPI
from fastapi_offline import FastAPIOffline
from starlette.middleware.cors import CORSMiddleware
from starlette.types import ASGIApp
from threadpoolctl import threadpool_limits

from facespace import __version__, memory
from facespace.admin_key import admin_key
from facespace.api import problems
from facespace.api.access import admit
from facespace.api.capacity import Capacity
from facespace.api.dependencies import refuse_stray_query
from facespace.api.exchange import observed
from facespace.api.routes import (
    archives,
    console,
    detection,
    evaluations,
    faces,
    galleries,
    health,
    keys,
    models,
    people,
    pictures,
    previews,
    recognition,
    training,
)
from facespace.api.telemetry import NO_TELEMETRY
from facespace.services.context import Context
from facespace.services.runner import JobRunner
from facespace.settings import Settings
from facespace.vision import cores

_DESCRIPTION = """
Enrol faces, and ask who is in a photo or whether it is a stranger.

Press **Authorize** and paste the key that `facespace admin-key` prints. Then call `enroll` with a
photo and a label, and `identify` with another photo.

Coordinates are pixels of the full-size image as a viewer shows it, with EXIF orientation applied.
"""
_TAGS = {
    "Recognition": "Enrol, identify, verify and detect.",
    "Models": "Train and activate models.",
    "Pictures": "The data behind the console's pictures of a model.",
    "Evaluations": "Measure and compare specs on a gallery's own faces.",
    "People": "List, rename, merge and delete people.",
    "Faces": "See, move and delete enrolled faces.",
    "Galleries": "Separate collections, each with its own people, models and settings.",
    "Keys": "Make and revoke keys with fewer rights.",
    "Health": "Liveness, readiness and metrics.",
}
_RESOURCES = (
    recognition,
    detection,
    previews,
    training,
    models,
    pictures,
    evaluations,
    people,
    faces,
    galleries,
    archives,
    keys,
)
_COMPREFACE = "facespace.api.compreface"  # optional: deleting the package removes its routes


def create_app() -> ASGIApp:
    """One worker's application, on a database that is already migrated."""
    logging.captureWarnings(True)
    memory.share_one_heap()
    app: ASGIApp = with_routes()
    if origins := Settings().cors_origins:
        app = CORSMiddleware(
            app,
            allow_origins=origins,
            allow_methods=["*"],
            allow_headers=["Authorization", "X-Api-Key", "X-Request-Id"],
            expose_headers=["Content-Disposition", "Location", "Retry-After", "X-Request-Id"],
        )
    return observed(app)


def with_routes() -> FastAPI:
    app = FastAPIOffline(
        title="Facespace",
        version=__version__,
        description=_DESCRIPTION,
        license_info={"name": "MIT", "identifier": "MIT"},
        openapi_tags=[{"name": name, "description": text} for name, text in _TAGS.items()],
        generate_unique_id_function=lambda route: route.name,
        separate_input_output_schemas=False,
        swagger_ui_parameters={"validatorUrl": None},
        redoc_url=None,
        telemetry=NO_TELEMETRY,
        lifespan=_lifespan,
    )
    problems.install(app)
    v1 = APIRouter(
        prefix="/v1",
        dependencies=[Depends(admit), Depends(refuse_stray_query)],
        responses=problems.documented(401, 403, 422, 503),
    )
    for module in _RESOURCES:
        v1.include_router(module.router)
    app.include_router(v1)
    app.include_router(health.router)
    app.include_router(console.router)
    if (spec := find_spec(_COMPREFACE)) and spec.origin:  # a leftover __pycache__ has no origin
        import_module(_COMPREFACE).mount(app)
    _complete_schemas(app)
    return app


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[dict[str, Capacity]]:
    settings = Settings()
    threads = cores.budget(settings)
    cores.lend(threads)
    app.state.admin_key = admin_key(settings).encode()
    app.state.context = context = Context(settings)
    runner = JobRunner(context)
    # With one BLAS thread, a training takes one core and leaves the others to requests.
    with threadpool_limits(1):
        runner.start()
        gc.freeze()  # so that a collection does not walk through every imported module
        yield {"capacity": Capacity(settings, threads)}
        runner.stop()
    context.database.close()


def _complete_schemas(app: FastAPI) -> None:
    """Add to the OpenAPI document the schemas that routes refer to on their own."""
    generate = app.openapi

    def openapi() -> dict[str, Any]:
        document = generate()
        schemas = document["components"]["schemas"]
        schemas["Problem"] = problems.Problem.model_json_schema()
        for path in document["paths"].values():
            for operation in path.values():
                for content in operation.get("requestBody", {}).get("content", {}).values():
                    schemas.update(content["schema"].pop("$defs", {}))
        return document

    app.openapi = openapi  # type: ignore[method-assign]
