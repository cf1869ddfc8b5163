"""Send many photos side by side. One photo's refusal does not stop the others."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

from facespace.cli.output import progress_bar
from facespace.client import ApiError

DEFAULT_JOBS = 4
_ABOUT_THE_PHOTO = (413, 422)
_ABOUT_THE_OPTIONS = ("invalid_request", "unknown_field")


class Refusal(NamedTuple):
    code: str
    detail: str


def send_all[Result](
    title: str, paths: Sequence[Path], send: Callable[[Path], Result | Refusal], jobs: int
) -> dict[Path, Result | Refusal]:
    """An error that would meet every photo, such as a wrong key, is raised at once."""

    def attempt(path: Path) -> Result | Refusal:
        try:
            return send(path)
        except OSError as error:
            return Refusal("unreadable", f"The file cannot be read: {error.strerror}.")
        except ApiError as error:
            if error.status in _ABOUT_THE_PHOTO and error.code not in _ABOUT_THE_OPTIONS:
                return Refusal(error.code, error.detail)
            raise

    results: dict[Path, Result | Refusal] = {}
    with progress_bar(title) as progress, ThreadPoolExecutor(jobs) as pool:
        try:
            for path, result in zip(paths, pool.map(attempt, paths), strict=True):
                results[path] = result
                progress(len(results) / len(paths))
        finally:
            pool.shutdown(cancel_futures=True)
    return results
