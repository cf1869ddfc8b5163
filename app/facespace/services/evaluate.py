"""Compare specs on a gallery under the same splits, as a job."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from facespace.errors import FacespaceError, InvalidError
from facespace.services import auto, candidates, corpus, feasible
from facespace.services.context import Context
from facespace.services.corpus import Check, Progress
from facespace.services.specs import BUILT_IN, Auto, Spec, request_from_json
from facespace.storage import evaluations, faces, galleries, jobs, models
from facespace.storage.database import Transaction
from facespace.storage.faces import FeatureRow, Usable
from facespace.storage.galleries import Gallery
from facespace.storage.jobs import Job
from facespace_models import FitError
from facespace_models.audit import confusions, suspects
from facespace_models.comparison import RANKS, Report, rehearse
from facespace_models.evaluation import shortfall
from facespace_models.splits import Protocol, Split, without_photos
from facespace_models.trials import Experiment, Trials


def submit(
    context: Context, name: str, requests: Sequence[Spec | Auto] | None, protocol: Protocol
) -> str:
    """Refuse at once what cannot work. Otherwise queue the job and return the evaluation's id."""
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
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
    people = corpus.numbered(rows)
    splits = list(Protocol(**asked.protocol).draw(people))
    steps, done = len(requests) * (len(splits) + 1), 0

    def check() -> None:
        progress(done / steps)

    results = []
    for number, request in enumerate(requests):
        runs = _Runs(context, gallery, request, rows, check)
        try:
            for done, split in enumerate(splits, number * (len(splits) + 1)):  # noqa: B007
                runs.add(split)
            done += 1
            results.append({"spec": request.to_json(), **runs.result()})
        except (FitError, InvalidError) as error:
            failure = {"code": error.code, "detail": f"In a split of the gallery: {error}"}
            results.append({"spec": request.to_json(), "error": failure})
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


class _Runs:
    """One request's trials. For `auto`, each split runs a search on its enrolled faces alone."""

    def __init__(
        self,
        context: Context,
        gallery: Gallery,
        request: Spec | Auto,
        rows: list[FeatureRow],
        check: Check,
    ) -> None:
        self._context, self._gallery, self._request = context, gallery, request
        self._rows, self._check = rows, check
        self._loaded: tuple[Spec, Experiment, set[int]] | None = None
        self._runs: list[tuple[Trials, Any, float]] = []
        self._began, self._ranks = time.monotonic(), RANKS

    def add(self, split: Split) -> None:
        spec = self._request
        if isinstance(spec, Auto):
            among = {self._rows[face].face_id for face in split.enrolled}
            context, gallery = self._context, self._gallery
            spec = auto.choose(context, gallery, spec, lambda _: self._check(), among).spec
        if self._loaded is None or self._loaded[0] != spec:
            self._load(spec)
        assert self._loaded is not None
        _, experiment, gone = self._loaded
        split = Split(*(np.array([f for f in part if f not in gone], int) for part in split))
        experiment = replace(experiment, recipe=spec.recipe(len(split.enrolled)))
        rate, fixed = spec.rate(self._gallery), spec.strictness.threshold
        self._runs.append(rehearse(experiment, split, rate, fixed))
        self._ranks = min(self._ranks, len(np.unique(experiment.people[split.enrolled])))

    def result(self) -> dict[str, Any]:
        assert self._loaded is not None
        spec, experiment, _ = self._loaded
        parts, names, thresholds = zip(*self._runs, strict=True)
        trials, named = Trials.joined(parts), np.concatenate(names)
        folds = without_photos(experiment.people, every_face=True)
        audit = experiment.run(folds, ranks=RANKS, must_fit=False)
        person_ids = list(dict.fromkeys(row.person_id for row in self._rows))
        return {
            **asdict(Report.of(trials, named, self._ranks)),
            "threshold": float(np.mean(thresholds)),
            "note": shortfall(trials, len(person_ids), spec.rate(self._gallery)),
            "confused": [
                asdict(each)
                | {"person": person_ids[each.person], "taken_for": person_ids[each.taken_for]}
                for each in confusions(trials, named)
            ],
            "mislabelled": [
                asdict(each)
                | {
                    "face": self._rows[each.face].face_id,
                    "person": self._rows[each.face].person_id,
                    "resembles": person_ids[each.resembles],
                }
                for each in suspects(audit)
            ],
            "seconds": round(time.monotonic() - self._began, 2),
        }

    def _load(self, spec: Spec) -> None:
        self._loaded = None  # free the last spec's features first
        context, check = self._context, self._check
        now = corpus.read(context, self._gallery, spec.usable._replace(flawed_too=True), check)
        wanted = {row.face_id for row in self._rows}
        now = corpus.completed(context, [r for r in now if r.face_id in wanted], spec, check)[0]
        if not (found := {row.face_id: row for row in now}):
            raise FitError("no_faces", "The gallery's faces were deleted.")
        rows = [found.get(old.face_id, old)._replace(person_id=old.person_id) for old in self._rows]
        gone = {face for face, row in enumerate(rows) if not row.data}
        self._loaded = spec, corpus.experiment(spec, rows, check), gone
