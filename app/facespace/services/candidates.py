"""What `auto` starts from, and which changes it tries."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any

from facespace.errors import FacespaceError, InvalidError
from facespace.services import feasible
from facespace.services.context import Context
from facespace.services.specs import OF_PIXELS, Auto, Spec
from facespace.storage import faces
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace_models import METHODS, Identity, Rlda
from facespace_models.samples import SHIFTS

Change = Mapping[str, Any]

_METHODS: list[Change] = [
    {"method": name, **variant}
    for name, method in METHODS.items()
    for variant in ({}, *method.variants)
]
# Settings that work together, which changing one at a time would not reach.
_OPENINGS: list[Change] = [
    {"crop": [25, 30], "clahe_clip": 0.0, "shrinkage": 0.3, "shifts": True},  # even light
    {"clahe_clip": 40.0, "shrinkage": 0.3, "shifts": False},  # harsh light, exact alignment
]
_CLIPS: list[Change] = [{"clahe_clip": clip} for clip in (0.0, 2.0, 8.0, 40.0)]
_REFINEMENTS: list[list[Change]] = [
    _CLIPS,
    [{"shifts": True}, {"shifts": False}],
    [{"crop": crop} for crop in ([25, 30], [36, 44], [50, 60], [70, 84])],
    [{"margin": margin} for margin in (0.37, 0.34, 0.3, 0.25)],
    _METHODS,
    [{"k": 1}],
    _CLIPS,
]
_MOST_WITH_SHIFTS = 2000  # the smaller of samples and pixels; a fit's cost grows with its cube
_OF_RLDA = set(asdict(Rlda()))


@dataclass(frozen=True)
class Starts:
    """The first candidate for each kind of features, where the search may use that kind."""

    embedding: Spec | None
    pixels: Spec | None


def starts(context: Context, tx: Transaction, gallery: Gallery, auto: Auto) -> Starts:
    """Raise what stands in the way, if the gallery supports neither kind."""
    features = auto.fixed.get("features")
    # These mean nothing for embeddings, or something else.
    if features is None and auto.fixed.keys() & {*OF_PIXELS, *_OF_RLDA, "threshold"}:
        features = "pixels"
    embedding = pixels = None
    try:
        if features != "pixels":
            method = Rlda if _holds_method(auto) else Identity
            body = {"method": method.name, "features": "embedding", **auto.fixed}
            embedding = feasible.settled(context, tx, gallery, Spec.from_json(body))
    except FacespaceError:
        if features:
            raise
    try:
        if features != "embedding":
            first = feasible.framed(tx, gallery, Spec.from_json({"method": "rlda", **auto.fixed}))
            pixels = pixel_start(context, auto, first, faces.sizes(tx, gallery.id, first.usable))
    except InvalidError:
        if embedding is None:
            raise
    if embedding and pixels:
        clear, every = (sum(faces.sizes(tx, gallery.id, s.usable)) for s in (embedding, pixels))
        if clear < every / 2:  # most faces fail the quality check, which needs no test to show
            embedding = None
    return Starts(embedding, pixels)


def pixel_start(context: Context, auto: Auto, spec: Spec, sizes: Sequence[int]) -> Spec:
    """With too few people or photos for LDA, no projection does best and is safest."""
    try:
        feasible.check(context, spec, sizes)
    except InvalidError as error:
        plain = _changed(spec, {"method": Identity.name}, auto)
        if plain is None or not error.code.startswith("too_few"):
            raise
        feasible.check(context, spec := plain, sizes)
    return spec.with_shifts_settled(sum(sizes))


@dataclass(frozen=True)
class Moves:
    """Offers only what the request allows and the whole gallery, of these `sizes`, can train."""

    context: Context
    auto: Auto
    sizes: Sequence[int]

    def methods(self, spec: Spec) -> Iterator[Spec]:
        return self._offer(spec, _METHODS)

    def openings(self, spec: Spec) -> Iterator[Spec]:
        return self._offer(spec, _OPENINGS)

    def refinements(self) -> list[Callable[[Spec], Iterator[Spec]]]:
        return [partial(self._offer, changes=changes) for changes in _REFINEMENTS]

    def _offer(self, spec: Spec, changes: Sequence[Change]) -> Iterator[Spec]:
        for change in changes:
            if (offered := _changed(spec, change, self.auto)) and self._affordable(offered):
                with suppress(InvalidError):
                    feasible.check(self.context, offered, self.sizes)
                    yield offered

    def _affordable(self, spec: Spec) -> bool:
        if spec.pixels is None or not spec.pixels.shifts or "shifts" in self.auto.fixed:
            return True
        pixels = spec.pixels.extractor.width * spec.pixels.extractor.height
        return min(len(SHIFTS) * sum(self.sizes), pixels) <= _MOST_WITH_SHIFTS


def _holds_method(auto: Auto) -> bool:
    return bool(auto.fixed.keys() & {*_OF_RLDA, "threshold"})


def _changed(spec: Spec, change: Change, auto: Auto) -> Spec | None:
    """None where the change does not apply."""
    body = spec.to_json()
    method = METHODS[change.get("method", spec.method.name)]
    if "method" in change:
        ruled_out = _holds_method(auto) and method is not Rlda
        if ruled_out or (method.needs_pixels and not spec.pixels):
            return None
        body = {key: value for key, value in body.items() if key not in asdict(spec.method)}
    elif not change.keys() <= body.keys() or ("margin" in change and body["framing"] != "eyes"):
        return None
    return Spec.from_json({**body, **change, **auto.fixed})
