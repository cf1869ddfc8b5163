"""How much memory the process may use, and giving back what it has freed."""

import ctypes
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_MOST_FOR_A_TASK, _LEAST_FOR_A_TASK = 2_000_000_000, 100_000_000
_MOST_FOR_UPLOADS = 200_000_000
_FOR_A_WORKER = 450_000_000  # its code, its networks and some uploads
_M_ARENA_MAX = -8


def default_budgets(workers: int = 1, root: Path = Path("/")) -> dict[str, int]:
    """A worker's, by setting. They are smaller where a container's limit would end it."""
    spare = [limit // workers - _FOR_A_WORKER for limit in _limits(root)]
    task = max(min([_MOST_FOR_A_TASK, *spare]), _LEAST_FOR_A_TASK)
    uploads = min(task // 5, _MOST_FOR_UPLOADS)
    return {"max_decode_bytes": task, "max_training_bytes": task, "max_queue_bytes": uploads}


def _limits(root: Path) -> Iterator[int]:
    """Those of the process's control group and its parents, in either version of the interface."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            if controller in ("", "memory"):
                name = "memory.limit_in_bytes" if controller else "memory.max"
                group = Path(path.lstrip("/"))
                for each in (group, *group.parents):
                    with suppress(OSError, ValueError):  # "max" stands for no limit
                        yield int((root / "sys/fs/cgroup" / controller / each / name).read_text())


def share_one_heap() -> None:
    """Call it before threads start. Each would keep a heap as large as its own largest image."""
    _tell_glibc("mallopt", _M_ARENA_MAX, 1)


def release_freed() -> None:
    """glibc would keep what was freed, and a peak that needs larger blocks would come on top."""
    _tell_glibc("malloc_trim", 0)


def _tell_glibc(name: str, *arguments: int) -> None:
    if sys.platform == "linux" and (function := getattr(ctypes.CDLL(None), name, None)):
        function(*arguments)
