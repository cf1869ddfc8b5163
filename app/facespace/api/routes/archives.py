"""Export and restore a gallery."""

from collections.abc import Iterator
from contextlib import ExitStack
from typing import Annotated

from anyio import to_thread
from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import Field

from facespace.api.bodies import BINARY, Body, chunks
from facespace.api.dependencies import GalleryName, Service
from facespace.api.problems import documented
from facespace.api.routes.galleries import Gallery
from facespace.services import archives, export, galleries, restore

router = APIRouter(prefix="/galleries/{gallery}", tags=["Galleries"])

_ZIP = "application/zip"


class RestoreQuery(Body):
    replace: bool = Field(default=False, description="Erase what the gallery holds.")


@router.get(
    "/export",
    summary="Download a gallery as an archive",
    response_class=StreamingResponse,
    responses={200: {"content": {_ZIP: BINARY}}} | documented(404),
)
def export_gallery(context: Service, gallery: GalleryName) -> StreamingResponse:
    """Its settings, people, faces and models at one moment. The archive is not encrypted."""
    with ExitStack() as stack:
        file = stack.enter_context(archives.scratch_file(context.settings))
        export.write(context, gallery, file)
        still_open = stack.pop_all()

    def blocks() -> Iterator[bytes]:
        with still_open:
            file.seek(0)
            while block := file.read(1 << 20):
                yield block

    headers = {
        "Content-Length": str(file.tell()),
        "Content-Disposition": f'attachment; filename="{gallery}.zip"',
    }
    return StreamingResponse(blocks(), headers=headers, media_type=_ZIP)


@router.post(
    "/restore",
    summary="Fill a gallery from an archive",
    responses=documented(400, 409, 413),
    openapi_extra={"requestBody": {"required": True, "content": {_ZIP: BINARY}}},
)
async def restore_gallery(
    request: Request,
    context: Service,
    gallery: GalleryName,
    query: Annotated[RestoreQuery, Query()],
) -> Gallery:
    """The body is the archive itself. The gallery must be new or empty, unless `replace` is set.

    A damaged archive is refused and changes nothing.
    """
    if not query.replace:
        await to_thread.run_sync(restore.check_room, context, gallery)
    with archives.scratch_file(context.settings) as file:
        async for chunk in chunks(request, context.settings.max_archive_bytes, kept=False):
            await to_thread.run_sync(file.write, chunk)
        await to_thread.run_sync(
            lambda: restore.restore(context, gallery, file, replace=query.replace)
        )
    return Gallery.of(await to_thread.run_sync(galleries.get, context, gallery))
