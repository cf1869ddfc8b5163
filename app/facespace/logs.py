"""The log: one JSON object a line, with no personal data."""

import json
import logging
import traceback
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)


class JsonFormatter(logging.Formatter):
    """A record's `fields`, given through `extra`, become members of the object."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "message": record.getMessage().strip(),
            "request_id": request_id.get(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line["traceback"] = _places(error)
        return json.dumps({name: value for name, value in line.items() if value is not None})


def _places(error: BaseException) -> list[str]:
    """Each exception's type and frames, causes last. Its message can quote a label or a feature."""
    lines, seen = [], set()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        seen.add(id(link))
        lines.append(f"{type(link).__module__}.{type(link).__qualname__}")
        for frame, number in reversed(list(traceback.walk_tb(link.__traceback__))):
            lines.append(f"at {frame.f_globals.get('__name__')}.{frame.f_code.co_name}:{number}")
        inner = link.exceptions[0] if isinstance(link, BaseExceptionGroup) else None
        link = inner or link.__cause__ or link.__context__
    return lines


def configuration(level: str) -> dict[str, Any]:
    """For `logging.config.dictConfig`. Libraries stay at warnings, below which they quote data."""
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "formatters": {"json": {"()": f"{__name__}.{JsonFormatter.__name__}"}},
        "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "json"}},
        "root": {"level": "WARNING", "handlers": ["stderr"]},
        "loggers": {name: {"level": level.upper()} for name in ("facespace", "uvicorn")},
    }
