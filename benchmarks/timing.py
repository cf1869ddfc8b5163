"""Clocks, and tables that say which targets were missed."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

from facespace.settings import Settings
from facespace.vision import cores

Call = Callable[[Any], object]

CORES = cores.budget(Settings())
CLIENTS = 2 * CORES


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def milliseconds(call: Call, inputs: Iterable[Any]) -> float:
    """The median time of one call."""
    return in_turns(call, inputs=list(inputs))[0]


def in_turns(*calls: Call, inputs: Sequence[Any], turn: int = 1) -> list[float]:
    """Each call's median time. They alternate, so that a busy spell slows them alike."""
    times: list[list[float]] = [[] for _ in calls]
    for first in range(0, len(inputs), turn):
        for call, own in zip(calls, times, strict=True):
            for each in inputs[first : first + turn]:
                start = time.perf_counter()
                call(each)
                own.append(1000 * (time.perf_counter() - start))
    return [median(own) for own in times]


def per_second(*calls: Call, inputs: Sequence[Any], turn: int = 50) -> list[float]:
    """Each call's rate from `CLIENTS` threads at once. They alternate too."""
    taken = [0.0] * len(calls)
    with ThreadPoolExecutor(CLIENTS) as pool:
        for first in range(0, len(inputs), turn):
            for number, call in enumerate(calls):
                start = time.perf_counter()
                list(pool.map(call, inputs[first : first + turn]))
                taken[number] += time.perf_counter() - start
    return [len(inputs) / each for each in taken]


class Table:
    """Prints Markdown, a row at a time."""

    def __init__(self, *titles: str) -> None:
        self.missed = 0
        print()
        self.row(*titles)
        self.row(*["---"] * len(titles))

    def row(self, *cells: object, met: bool = True) -> None:
        self.missed += not met
        print("|", " | ".join(map(_cell, cells)), "|" if met else "| MISSED", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
    return "-" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
