"""Which key may make which call, and in which gallery."""

from typing import Annotated

from fastapi import Depends, Request

from facespace.api.access import Grant, grant_of
from facespace.api.capacity import capacity_of
from facespace.api.compreface.errors import Code, RefusalError
from facespace.services.galleries import DEFAULT
from facespace.storage.keys import Role

# Routes by name. A route that is not listed needs an admin key. That includes matching bare
# embeddings with stored faces, since enough such answers give the stored embeddings away.
_TO_IDENTIFY = {"recognize", "verify_example", "verify_images", "verify_embeddings", "detect_faces"}
_ROUTES: dict[Role, set[str]] = {
    "identify": _TO_IDENTIFY,
    "enrol": {*_TO_IDENTIFY, "add_example", "add_subject"},
}


async def admit(request: Request) -> Grant:
    """To CompreFace, a key of the wrong kind is an unknown one."""
    if not (sent := request.headers.get("x-api-key")):
        raise RefusalError(Code.NO_KEY, "Send a Facespace key in the header x-api-key.")
    if (grant := await grant_of(request, sent)) is None:
        raise RefusalError(
            Code.UNKNOWN_KEY,
            "That is no key of this Facespace server. `facespace keys create` makes one.",
        )
    route = request.scope["route"].name
    if grant.role != "admin" and route not in _ROUTES.get(grant.role, ()):
        raise RefusalError(
            Code.UNKNOWN_KEY,
            f"A key with the role {grant.role} cannot do this. Use a stronger one.",
        )
    if route not in _TO_IDENTIFY:
        capacity_of(request).general.require_room()
    return grant


Caller = Annotated[Grant, Depends(admit)]


async def _gallery(caller: Caller) -> str:
    return caller.gallery or DEFAULT


GalleryOfKey = Annotated[str, Depends(_gallery)]
