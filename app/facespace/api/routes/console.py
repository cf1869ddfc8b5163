"""The console's static files, which need no key."""

from importlib.resources import files

from fastapi import APIRouter, HTTPException, Response

router = APIRouter(include_in_schema=False)

# The system's own table of types can call a script plain text, which no browser would run.
_TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "svg": "image/svg+xml"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; "
    "img-src 'self' data: blob:; connect-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'; require-trusted-types-for 'script'",
    "Cache-Control": "no-cache",
}
_FILES = {file.name: file for file in files("facespace").joinpath("console").iterdir()}


@router.get("/")
def home() -> Response:
    return static_file("index.html")


@router.get("/console/{name}")
def static_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    media_type = _TYPES[name.rpartition(".")[2]]
    return Response(_FILES[name].read_bytes(), headers=_HEADERS, media_type=media_type)
