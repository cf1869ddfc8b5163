"""The calls that belong to no gallery."""

from typing import Self

from facespace.client.connection import Connection, segment
from facespace.client.gallery import Gallery
from facespace.client.replies import GalleryInfo, Key, NewKey, Role


class Client:
    """`url` and `key` default to FACESPACE_URL and FACESPACE_API_KEY.

    With neither key, a server on this machine gets the admin key of the data folder.
    Threads can share a client. `timeout` is the longest silence of the server, in seconds.
    """

    def __init__(
        self, url: str | None = None, key: str | None = None, timeout: float = 120
    ) -> None:
        self._connection = Connection(url, key, timeout)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    def gallery(self, name: str = "default") -> Gallery:
        return Gallery(self._connection, name)

    def galleries(self) -> list[GalleryInfo]:
        return [GalleryInfo(**item) for item in self._connection.items("/v1/galleries")]

    def keys(self) -> list[Key]:
        return [Key(**item) for item in self._connection.items("/v1/keys")]

    def create_key(self, name: str, role: Role = "identify", gallery: str | None = None) -> NewKey:
        body = {"name": name, "role": role, "gallery": gallery}
        return NewKey(**self._connection.call("POST", "/v1/keys", json=body))

    def revoke_key(self, key_id: str) -> None:
        self._connection.call("DELETE", f"/v1/keys/{segment(key_id)}")
