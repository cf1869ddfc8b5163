"""Compare specs on a gallery under the same splits, as a job."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from facespace.errors import FacespaceError, InvalidError
from facespace.services import candidates, corpus, feasible
from facespace.services.context import Context
from facespace.services.corpus import Progress, stage
from facespace.services.measurement import Measurement
from facespace.services.specs import BUILT_IN, Auto, Spec, request_from_json
from facespace.storage import evaluations, faces, galleries, jobs, models
from facespace.storage.database import Transaction
from facespace.storage.faces import Usable
from facespace.storage.galleries import Gallery
from facespace.storage.jobs import Job
from facespace_models import FitError
from facespace_models.splits import Protocol


def submit(
    context: Context, name: str, requests: Sequence[Spec | Auto] | None, protocol: Protocol
) -> str:
    """Refuse at once what cannot work. Otherwise queue the job and return the evaluation's id."""
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        feasible.require_place_in_queue(context, tx, "evaluate")
        requests = requests or [_active(context, tx, gallery)]
        settled, usable = _settled(context, tx, gallery, requests)
        sizes = faces.sizes(tx, gallery.id, usable)
        if max(sizes) <= (protocol.photos or 1) and not protocol.strangers_among(len(sizes)):
            raise InvalidError(
                "too_few_photos",
                "The protocol leaves no photo to probe with. Enrol more photos or people, lower "
                "photos, or raise strangers.",
            )
        job_id = jobs.add(tx, gallery.id, "evaluate")
        specs = [request.to_json() for request in settled]
        evaluation_id = evaluations.add(tx, gallery.id, job_id, specs, asdict(protocol))
    context.wake_workers()
    return evaluation_id


def run(context: Context, job: Job, progress: Progress) -> None:
    with context.database.read() as tx:
        gallery = galleries.by_id(tx, job.gallery_id)
        asked = evaluations.of_job(tx, job.id)
        requests, usable = _settled(context, tx, gallery, [*map(request_from_json, asked.specs)])
    rows = corpus.read(context, gallery, usable, lambda: progress(0))
    if not rows:
        raise FitError("no_faces", "The gallery's faces were deleted. Enrol some, then evaluate.")
    rows = [row._replace(label="") for row in rows]  # they outlast a person's deletion
    people = corpus.numbered(rows)
    splits = list(Protocol(**asked.protocol).draw(people))
    results = []
    for number, request in enumerate(requests):
        own = stage(progress, number / len(requests), (number + 1) / len(requests))
        measurement = Measurement(context, gallery, rows, own)
        try:
            result = measurement.of(request, splits)
        except (FitError, InvalidError) as error:
            detail = f"In a split of the gallery: {error}"
            result = {"error": {"code": error.code, "detail": detail}}
        results.append({"spec": request.to_json(), **result})
    outcome = {"people": int(people.max()) + 1, "faces": len(rows), "results": results}
    _finish(context, job, outcome=outcome)


def abandon(context: Context, job: Job, code: str, detail: str) -> None:
    _finish(context, job, error={"code": code, "detail": detail})


def _finish(context: Context, job: Job, **values: dict[str, Any]) -> None:
    with context.database.write() as tx:
        evaluation = evaluations.of_job(tx, job.id)
        if jobs.finish(tx, job):
            evaluations.update(tx, evaluation.id, values)


def _active(context: Context, tx: Transaction, gallery: Gallery) -> Spec:
    spec = Spec.of(models.active(tx, gallery))
    return spec if spec.pixels or context.networks.get() else Spec.from_json({"method": "rlda"})


def _settled(
    context: Context, tx: Transaction, gallery: Gallery, requests: Sequence[Spec | Auto]
) -> tuple[list[Spec | Auto], Usable]:
    """The requests with their framing filled in, and the faces that all of them can be given."""
    settled: list[Spec | Auto] = []
    located = set(BUILT_IN.usable.located)
    for number, request in enumerate(requests):
        try:
            if isinstance(request, Auto):
                spec = candidates.starts(context, tx, gallery, request).pixels or BUILT_IN
            else:
                request = spec = feasible.settled(context, tx, gallery, request)
        except FacespaceError as error:
            raise type(error)(error.code, f"specs.{number}: {error.detail}") from None
        settled.append(request)
        located &= set(spec.usable.located)
    if not located:
        raise InvalidError(
            "mixed_framing", "These specs share no face. Give them all the same framing."
        )
    return settled, Usable("", tuple(sorted(located)), flawed_too=True)
