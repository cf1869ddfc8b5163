"""Tables, JSON, progress and errors. Results go to stdout and all else to stderr."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import typer
from pydantic import ValidationError
from pydantic_core import to_jsonable_python
from rich.cells import cell_len
from rich.console import Console
from rich.progress import Progress
from typer.core import TyperGroup

from facespace.errors import FacespaceError

# Control characters, and those that reverse the text after them or cannot be encoded.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_WRONG_KEY = "The server refused the key. Set FACESPACE_API_KEY to a valid key."


class PlainErrors(TyperGroup):
    """End with one line a problem, instead of a traceback."""

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except ValidationError as error:
            if error.title != "Settings":
                raise
            for found in error.errors():
                tell(f"FACESPACE_{str(found['loc'][0]).upper()}: {found['msg']}")
        except BrokenPipeError:
            raise
        except FacespaceError as error:
            tell(_WRONG_KEY if error.code == "unauthorized" else error.detail)
        except OSError as error:
            tell(str(error))
        raise typer.Exit(1)


def inert(text: str) -> str:
    """A label or a file's name must not steer the terminal."""
    encoding = sys.stdout.encoding or "utf-8"
    escaped = _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text)
    return escaped.encode(encoding, "backslashreplace").decode(encoding)


def say(text: str) -> None:
    print(inert(text))


def tell(text: str) -> None:
    print(inert(text), file=sys.stderr)


def print_json(value: object) -> None:
    print(json.dumps(value, indent=2, default=to_jsonable_python))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """One line a row however narrow the terminal, so that an id can be copied or searched for."""
    lines = [headings, *([inert("-" if c is None else str(c)) for c in row] for row in rows)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        cells = (c + " " * (width - cell_len(c)) for c, width in zip(line, widths, strict=True))
        typer.secho("  ".join(cells).rstrip(), bold=line is headings or None)


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


def counted(count: int, one: str, many: str | None = None) -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float], None]]:
    """Yield a function that takes the share done. Only a terminal shows the bar."""
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(title, total=1)
        yield lambda share: bar.update(task, completed=share)
