"""Which key may make which call."""

import secrets
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Request
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from facespace.api.capacity import capacity_of
from facespace.api.exchange import exchange_of
from facespace.api.problems import ForbiddenError, UnauthorizedError
from facespace.services import keys
from facespace.storage.keys import Role

# Routes by name. A route that is not listed needs an admin key.
_TO_IDENTIFY = {"identify", "verify", "detect", "preview"}
_ROUTES: dict[Role, set[str]] = {
    "identify": _TO_IDENTIFY,
    "enrol": {*_TO_IDENTIFY, "enroll", "align"},
    "monitor": {"get_metrics"},
}
# What a key that is bound to a gallery may call outside it.
_OF_NO_GALLERY = {"detect", "preview", "list_methods", "list_galleries"}

_bearer = HTTPBearer(auto_error=False, description="`facespace admin-key` prints a key.")


@dataclass(frozen=True)
class Grant:
    role: Role
    gallery: str | None

    @property
    def trusted(self) -> bool:
        """Whether it may loosen the threshold, and see candidates who are not named."""
        return self.role != "identify"


async def admit(
    request: Request, sent: Annotated[HTTPAuthorizationCredentials | None, Depends(_bearer)]
) -> Grant:
    """Refuse a request whose key is missing, revoked, too weak or for another gallery."""
    if (grant := await grant_of(request, sent.credentials if sent else "")) is None:
        raise UnauthorizedError(
            "unauthorized",
            "Send the header Authorization: Bearer KEY with a valid key. "
            "On the server, `facespace admin-key` prints one.",
        )
    route = request.scope["route"].name
    if grant.role != "admin" and route not in _ROUTES[grant.role]:
        raise ForbiddenError(
            "forbidden", f"A key with the role {grant.role} cannot do this. Use a stronger one."
        )
    gallery = request.path_params.get("gallery", "").lower()
    if grant.gallery not in (None, gallery) and route not in _OF_NO_GALLERY:
        raise ForbiddenError("forbidden", f"This key opens only the gallery {grant.gallery}.")
    if route not in _TO_IDENTIFY | _ROUTES["monitor"]:  # those have threads of their own
        capacity_of(request).general.require_room()
    return grant


async def grant_of(request: Request, header: str) -> Grant | None:
    """What the key in a header allows, or None if it is no key."""
    state, secret = request.app.state, header.strip().encode("latin-1")
    if secrets.compare_digest(secret, state.admin_key):
        exchange_of(request).key_id = "admin"
        return Grant("admin", None)
    look_up = capacity_of(request).look_up
    if secret and (key := await look_up(lambda: keys.find(state.context, secret))):
        exchange_of(request).key_id = key.id
        return Grant(key.role, key.gallery)
    return None


Caller = Annotated[Grant, Depends(admit)]
