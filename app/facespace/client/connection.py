"""Requests to one server: the key, errors, retries and pages."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote

import httpx

from facespace.admin_key import key_file
from facespace.errors import FacespaceError
from facespace.settings import Settings

_THIS_MACHINE = ("127.0.0.1", "localhost", "::1")
_ATTEMPTS, _LONGEST_PAUSE = 3, 10


class ApiError(FacespaceError):
    """The server refused. `code`, `detail` and `facts` are those of its problem document."""

    status: int = 0


class UnreachableError(FacespaceError):
    """No Facespace server answered."""


class Connection:
    def __init__(self, url: str | None, key: str | None, timeout: float) -> None:
        settings = Settings()
        self.url = _address(url or settings.url)
        local = self.url.host in _THIS_MACHINE
        self._http = httpx.Client(
            base_url=self.url,
            headers={b"Authorization": f"Bearer {(key or _key(settings, local)).strip()}".encode()},
            timeout=httpx.Timeout(timeout, connect=10),
            trust_env=not local,  # a proxy has no need to see a local server's key
        )

    def close(self) -> None:
        self._http.close()

    @contextmanager
    def stream(self, method: str, path: str, **options: Any) -> Iterator[httpx.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise self._refusal(response)
                yield response
        except httpx.TransportError as error:
            raise self._unreachable(str(error) or type(error).__name__) from error

    def send(self, method: str, path: str, **options: Any) -> httpx.Response:
        """For a call that is safe to repeat: it waits while the server says that it is busy."""
        for _ in range(_ATTEMPTS - 1):
            try:
                return self._once(method, path, **options)
            except ApiError as error:
                if not (pause := str(error.facts.get("retry_after", ""))).isdecimal():
                    raise
                time.sleep(min(int(pause), _LONGEST_PAUSE))
        return self._once(method, path, **options)

    def call(self, method: str, path: str, **options: Any) -> Any:
        """The reply's JSON, or None if it has no body."""
        response = (self.send if method in ("GET", "PUT") else self._once)(method, path, **options)
        return response.json() if response.content else None

    def items(self, path: str, **query: object) -> Iterator[Any]:
        """A list's items, over all its pages."""
        params = {"limit": "1000"} | {k: str(v) for k, v in query.items() if v is not None}
        while True:
            page = self.call("GET", path, params=params)
            yield from page["items"]
            if page["next"] is None:
                return
            params["cursor"] = httpx.URL(page["next"]).params["cursor"]

    def _once(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self.stream(method, path, **options) as response:
            if response.read() and response.headers.get("content-type") != "application/json":
                raise self._unreachable("the reply is not JSON")
            return response

    def _refusal(self, response: httpx.Response) -> FacespaceError:
        if response.headers.get("content-type") != "application/problem+json":
            answer = f"{response.status_code} {response.reason_phrase}"
            if response.status_code != httpx.codes.REQUEST_ENTITY_TOO_LARGE:
                return self._unreachable(f"something else answered {answer}")
            problem = {"code": "body_too_large", "detail": f"A proxy answered {answer}."}
        else:
            problem = response.json()
        if pause := response.headers.get("retry-after"):
            problem["retry_after"] = pause
        error = ApiError(
            **{k: v for k, v in problem.items() if k not in ("type", "title", "status")}
        )
        error.status = response.status_code
        return error

    def _unreachable(self, why: str) -> UnreachableError:
        return UnreachableError(
            "unreachable",
            f"No Facespace server answers at {self.url.copy_with(userinfo=b'')} ({why}). Start "
            "one with `facespace serve`, or set FACESPACE_URL.",
        )


def segment(text: str) -> str:
    """As one step of a path, even if it is empty or only dots."""
    return quote(text, safe="").replace(".", "%2E") or "%20"


def _address(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text.strip())
    except httpx.InvalidURL:
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UnreachableError(
            "invalid_url", "FACESPACE_URL must be an address such as http://127.0.0.1:8000."
        )
    return url


def _key(settings: Settings, local: bool) -> str:
    """This machine's own admin key is never sent to another."""
    if settings.api_key is not None:
        return settings.api_key.get_secret_value()
    if local and key_file(settings).is_file():
        return key_file(settings).read_text()
    start = "Start the server with `facespace serve`, or set" if local else "Set"
    raise UnreachableError(
        "no_key", f"There is no key. {start} FACESPACE_API_KEY to one of its keys."
    )
