"""Run the jobs that stand in the database, in each server process."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

from facespace import memory, metrics
from facespace.errors import ConflictError, InvalidError, NotFoundError, UnavailableError
from facespace.services import backfill, cleaning, evaluate, train, upkeep
from facespace.services.context import Context
from facespace.services.corpus import Progress
from facespace.storage import jobs
from facespace.storage.jobs import Job, Kind
from facespace_models import FitError

_log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_MAX_ATTEMPTS = 3


class _Handler(NamedTuple):
    run: Callable[[Context, Job, Progress], None]
    abandon: Callable[[Context, Job, str, str], None]


_HANDLERS: dict[Kind, _Handler] = {
    "train": _Handler(train.run, train.abandon),
    "clean": _Handler(cleaning.run, cleaning.abandon),
    "evaluate": _Handler(evaluate.run, evaluate.abandon),
}
# An evaluation can take hours, and must not hold up a training or an erasure.
_QUEUES: tuple[tuple[Kind, ...], ...] = (("train", "clean"), ("evaluate",))


class _LeaseLostError(Exception):
    """The job was cancelled, taken over or handed back."""


@dataclass
class _Lease:
    job: Job
    share: float = 0
    held: bool = True

    def progress(self, share: float) -> None:
        if not self.held:
            raise _LeaseLostError
        self.share = share


class JobRunner:
    """A worker for each queue, and threads for the work that needs no row.

    One keeps the process level with the database, and one embeds the faces that wait for weights.
    """

    def __init__(self, context: Context) -> None:
        self._stopping = threading.Event()
        self._workers = [_Worker(context, kinds, self._stopping) for kinds in _QUEUES]
        self._threads = [
            threading.Thread(target=life, args=(context, self._stopping), daemon=True)
            for life in (upkeep.keep_up, backfill.when_weights_arrive)
        ]

    def start(self) -> None:
        for worker in self._workers:
            worker.start()
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopping.set()
        for worker in self._workers:
            worker.hand_back()
        for thread in self._threads:
            thread.join(5)  # a thread that ends inside OpenCV would abort the process


class _Worker:
    """One thread works. Another renews the lease, since one decomposition can outlast it."""

    def __init__(
        self, context: Context, kinds: tuple[Kind, ...], stopping: threading.Event
    ) -> None:
        self._context, self._kinds, self._stopping = context, kinds, stopping
        self._lease: _Lease | None = None
        self._lease_seconds = context.settings.job_lease_seconds
        self._job_added = threading.Event()
        context.workers.append(self._job_added)

    def start(self) -> None:
        for target in (self._work, self._renew):
            threading.Thread(target=target, daemon=True).start()

    def hand_back(self) -> None:
        """Return the running job to the queue, with no attempt counted."""
        if lease := self._lease:
            lease.held = False
            with suppress(UnavailableError), self._context.database.write() as tx:
                jobs.update(tx, lease.job, None, attempts=lease.job.attempts - 1)

    def _work(self) -> None:
        while not self._stopping.is_set():
            self._job_added.clear()
            try:
                if job := self._claim():
                    self._lease = _Lease(job)
                    self._attempt(self._lease)
                    memory.release_freed()
                    continue
            except _LeaseLostError, NotFoundError:
                continue  # deleting a model or a gallery deletes its job too
            except UnavailableError as error:
                if self._lease:
                    _log.warning("A job is tried again once its lease ends. %s", error.detail)
            except Exception:
                _log.exception("A job could not be settled. It is tried again shortly.")
            finally:
                self._lease = None
            self._job_added.wait(_POLL_SECONDS)

    def _claim(self) -> Job | None:
        with self._context.database.glance() as tx:
            if jobs.next_free(tx, self._kinds) is None:  # an idle server takes no write lock
                return None
        with self._context.database.write() as tx:
            if (job := jobs.next_free(tx, self._kinds)) is None:
                return None
            jobs.update(tx, job, self._lease_seconds, attempts=job.attempts + 1)
        return replace(job, attempts=job.attempts + 1)

    def _attempt(self, lease: _Lease) -> None:
        job, start, outcome = lease.job, time.perf_counter(), "interrupted"
        try:
            outcome = "done" if self._carry_out(lease) else "failed"
        finally:
            seconds = time.perf_counter() - start
            metrics.job_seconds.labels(job.kind, outcome).observe(seconds)
            fields = {"kind": job.kind, "model_id": job.model_id, "attempt": job.attempts}
            fields |= {"outcome": outcome, "duration_ms": round(1000 * seconds)}
            _log.info("job", extra={"fields": fields})

    def _carry_out(self, lease: _Lease) -> bool:
        """Return False if the job was given up."""
        context, job = self._context, lease.job
        handler = _HANDLERS[job.kind]
        if job.attempts > _MAX_ATTEMPTS:
            detail = (
                f"The work was cut off {_MAX_ATTEMPTS} times. "
                "Check the server's memory and disk, then try again."
            )
            handler.abandon(context, job, "training_failed", detail)
            return False
        try:
            handler.run(context, job, lease.progress)
            return True
        except (FitError, InvalidError, ConflictError) as error:
            handler.abandon(context, job, error.code, str(error))
        except _LeaseLostError, NotFoundError, UnavailableError:
            raise
        except Exception:
            _log.exception("A %s job failed.", job.kind)
            detail = "The work failed on the server, whose log has the cause."
            handler.abandon(context, job, "training_failed", detail)
        return False

    def _renew(self) -> None:
        while not self._stopping.wait(_POLL_SECONDS):
            if lease := self._lease:
                memory.release_freed()
                with suppress(UnavailableError), self._context.database.write() as tx:
                    lease.held = lease.held and jobs.update(
                        tx, lease.job, self._lease_seconds, progress=lease.share
                    )
