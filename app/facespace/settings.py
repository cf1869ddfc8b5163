"""The settings, read from `FACESPACE_*` environment variables."""

import re
from pathlib import Path
from typing import Annotated, Literal

from platformdirs import user_data_path
from pydantic import Field, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from facespace import memory

_BUDGETS = memory.default_budgets()
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?")
_DEFAULT_PORT = re.compile(r"^(http://.*):80$|^(https://.*):443$")


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FACESPACE_", env_ignore_empty=True, frozen=True, hide_input_in_errors=True
    )

    data_dir: Path = Field(default_factory=lambda: user_data_path("facespace", appauthor=False))
    database_url: SecretStr | None = None
    api_key: SecretStr | None = None
    weights_dir: Path | None = None
    url: str = "http://127.0.0.1:8000"  # where the client connects
    threads: PositiveInt | None = None  # for all workers together
    cors_origins: Annotated[tuple[str, ...], NoDecode] = ()
    log_level: Literal["info", "warning", "error"] = "info"

    max_image_bytes: PositiveInt = 50_000_000
    max_image_pixels: PositiveInt = 120_000_000
    max_image_faces: PositiveInt = 500
    max_label_length: PositiveInt = 200
    max_metadata_bytes: PositiveInt = 16_384
    max_archive_bytes: PositiveInt = 50_000_000_000
    max_decode_bytes: PositiveInt = _BUDGETS["max_decode_bytes"]
    max_training_bytes: PositiveInt = _BUDGETS["max_training_bytes"]
    max_queue: PositiveInt = 64
    max_queue_bytes: PositiveInt = _BUDGETS["max_queue_bytes"]
    client_timeout_seconds: float = Field(default=30, gt=0, le=86_400)
    job_lease_seconds: float = Field(default=15, ge=2)

    @property
    def on_postgres(self) -> bool:
        url = self.database_url.get_secret_value() if self.database_url else ""
        return re.match(r"\s*postgres(ql)?[:+]", url, re.IGNORECASE) is not None

    @field_validator("data_dir", "weights_dir")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()

    @field_validator("log_level", mode="before")
    @classmethod
    def _lower(cls, level: str) -> str:
        return level.strip().lower()

    @field_validator("cors_origins", mode="before")
    @classmethod
    def _as_browsers_send_them(cls, given: object) -> object:
        if not isinstance(given, str):
            return given
        words = (word.strip("\"'").rstrip("/") for word in re.split(r"[\s,;]+", given.lower()))
        origins = [_DEFAULT_PORT.sub(r"\1\2", word) for word in words if word]
        if not all(map(_ORIGIN.fullmatch, origins)):
            raise ValueError(
                "must list origins with no path, such as https://a.example,http://localhost:5173"
            )
        return origins

    @field_validator("api_key")
    @classmethod
    def _trimmed(cls, key: SecretStr | None) -> SecretStr | None:
        if key is None:
            return None
        if not (text := key.get_secret_value().strip()):
            raise ValueError("must not be blank; unset it to have a key made")
        return SecretStr(text)
