"""Take one spec through the splits of an evaluation."""

import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from facespace.services import auto, corpus
from facespace.services.context import Context
from facespace.services.corpus import Progress
from facespace.services.specs import Auto, Spec
from facespace.storage import faces
from facespace.storage.feature_cache import FeatureRow
from facespace.storage.galleries import Gallery
from facespace_models import FitError
from facespace_models.arrays import Mask
from facespace_models.audit import confusions, suspects
from facespace_models.comparison import RANKS, Rehearsal, Report, rehearse
from facespace_models.evaluation import shortfall
from facespace_models.splits import Split, without_photos
from facespace_models.trials import Experiment, Trials


class _Loaded(NamedTuple):
    """`present` is false for the faces that were deleted since the evaluation began."""

    spec: Spec
    experiment: Experiment
    present: Mask
    faces_left: int


class Measurement:
    """`rows` are the faces to which the splits refer."""

    def __init__(
        self, context: Context, gallery: Gallery, rows: Sequence[FeatureRow], progress: Progress
    ) -> None:
        self._context, self._gallery, self._rows = context, gallery, rows
        self._progress, self._done = progress, 0.0
        self._loaded: _Loaded | None = None

    def of(self, request: Spec | Auto, splits: Sequence[Split]) -> dict[str, Any]:
        """The result as it is stored, with people and faces as ids."""
        began = time.monotonic()
        runs = []
        for split in splits:
            spec = self._settled(request, split)
            runs.append(self._rehearse(spec, split))
            self._done += 1 / (len(splits) + 1)
        trials = Trials.joined(run.trials for run in runs)
        named = np.concatenate([run.named for run in runs])

        # The splits miss some faces, and leave out the person whom a face may really show.
        whole = self._load(spec).experiment
        audit = whole.run(
            without_photos(whole.people, every_face=True), ranks=RANKS, must_fit=False
        )
        ids = list(dict.fromkeys(row.person_id for row in self._rows))
        enrolled = len(np.unique(whole.people[splits[0].enrolled]))
        return {
            **asdict(Report.of(trials, named, min(enrolled, RANKS))),
            "threshold": float(np.mean([run.threshold for run in runs])),
            "note": shortfall(trials, len(ids), spec.rate(self._gallery)),
            "confused": [
                asdict(each) | {"person": ids[each.person], "taken_for": ids[each.taken_for]}
                for each in confusions(trials, named)
            ],
            "mislabelled": [
                asdict(each)
                | {"face": row.face_id, "person": row.person_id, "resembles": ids[each.resembles]}
                for each in suspects(audit)
                for row in [self._rows[each.face]]
            ],
            "seconds": round(time.monotonic() - began, 2),
        }

    def _check(self) -> None:
        self._progress(self._done)

    def _settled(self, request: Spec | Auto, split: Split) -> Spec:
        """For `auto`, each split runs a search on its enrolled faces alone."""
        if isinstance(request, Spec):
            return request
        among = {self._rows[face].face_id for face in split.enrolled}
        return auto.choose(
            self._context, self._gallery, request, lambda _: self._check(), among
        ).spec

    def _rehearse(self, spec: Spec, split: Split) -> Rehearsal:
        _, experiment, present, _ = self._load(spec)
        split = Split(*(part[present[part]] for part in split))
        experiment = replace(experiment, recipe=spec.recipe(len(split.enrolled)))
        return rehearse(experiment, split, spec.rate(self._gallery), spec.strictness.threshold)

    def _load(self, spec: Spec) -> _Loaded:
        """Again after a deletion, so that the deleted faces leave memory."""
        with self._context.database.read() as tx:
            newer = faces.count(tx, self._gallery.id, after_seq=self._rows[-1].seq)
            left = faces.count(tx, self._gallery.id) - newer
        if self._loaded is None or (self._loaded.spec, self._loaded.faces_left) != (spec, left):
            self._loaded = None  # free the last spec's features first
            usable, wanted = spec.usable._replace(flawed_too=True), {r.face_id for r in self._rows}
            now = corpus.read(self._context, self._gallery, usable, self._check)
            now = [row for row in now if row.face_id in wanted]
            now, _ = corpus.completed(self._context, now, spec, self._check)
            if not (found := {row.face_id: row for row in now}):
                raise FitError("no_faces", "The faces were deleted.")
            # A face that was moved meanwhile stays with the person that the splits know.
            rows = [found.get(r.face_id, r)._replace(person_id=r.person_id) for r in self._rows]
            present = np.array([row.face_id in found for row in rows])
            experiment = corpus.experiment(spec, rows, self._check)
            self._loaded = _Loaded(spec, experiment, present, left)
        return self._loaded
