"""What the service counts and times. No label's value comes from a user."""

import os
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from prometheus_client import (
    REGISTRY,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    disable_created_metrics,
    generate_latest,
    multiprocess,
)

Stage = Literal[
    "receive", "queue", "decode", "detect", "align", "embed", "match", "load", "write", "scrub"
]

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)

disable_created_metrics()  # type: ignore[no-untyped-call]

requests = Counter("facespace_requests", "Requests answered.", ["route", "status"])
request_seconds = Histogram(
    "facespace_request_seconds", "Time to answer.", ["route"], buckets=_SECONDS
)
verdicts = Counter("facespace_verdicts", "Faces that identify answered for.", ["verdict"])
job_seconds = Histogram(
    "facespace_job_seconds",
    "Time of each attempt at a job.",
    ["kind", "outcome"],
    buckets=(0.1, 1, 10, 60, 600, 3600),
)
_stage_seconds = Histogram(
    "facespace_stage_seconds",
    "Time in one stage, without the stages that it calls.",
    ["stage"],
    buckets=_SECONDS,
)
_jobs = Gauge("facespace_jobs", "Jobs queued or running.", ["kind"], multiprocess_mode="mostrecent")


class _Clock(threading.local):
    accounted = 0.0  # the seconds that this thread has booked to any stage


_clock = _Clock()


def observe(name: Stage, seconds: float) -> None:
    _stage_seconds.labels(name).observe(seconds)


@contextmanager
def stage(name: Stage) -> Iterator[None]:
    """Time a block or a function that stays on one thread."""
    start, before = time.perf_counter(), _clock.accounted
    try:
        yield
    finally:
        seconds = time.perf_counter() - start
        observe(name, seconds - (_clock.accounted - before))
        _clock.accounted = before + seconds


def exposition(jobs: Mapping[str, int]) -> bytes:
    """In Prometheus's text format, summed over the workers."""
    for kind, count in jobs.items():
        _jobs.labels(kind).set(count)
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    multiprocess.MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
