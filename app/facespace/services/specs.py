"""What a model is asked to be, and what its fit found. Both are stored as JSON."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any, Self

from facespace.storage.faces import Usable
from facespace.storage.galleries import Gallery
from facespace.storage.models import Model
from facespace.vision import embed
from facespace.vision.locate import FRAMINGS, Framing
from facespace.vision.pixels import PixelExtractor
from facespace_models import METHODS, Calibration, Evaluation, Identity, Method, Recipe, Rlda
from facespace_models.arrays import Numbers
from facespace_models.metrics import Metric
from facespace_models.plain import Voting
from facespace_models.projections.base import Size
from facespace_models.signatures import Features

DEFAULT_RATES: dict[Features, float] = {"pixels": 0.01, "embedding": 0.001}
OF_PIXELS = ("framing", "crop", "margin", "clahe_clip", "shifts")
SHIFTS_UP_TO_FACES = 300  # five times the samples means up to 25 times a fit's arithmetic


@dataclass(frozen=True)
class Strictness:
    """A false-accept rate or a fixed threshold. With neither, the level above decides."""

    false_accept_rate: float | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class PixelOptions:
    """`framing` and `shifts` may be None, which leaves them to the gallery's faces."""

    framing: Framing | None
    extractor: PixelExtractor
    shifts: bool | None

    @property
    def usable(self) -> Usable:
        located = tuple(way for way, framing in FRAMINGS.items() if framing == self.framing)
        return Usable(self.extractor.key, located, flawed_too=True)


@dataclass(frozen=True)
class Spec:
    """With no `pixels` the features are embeddings."""

    method: Method
    pixels: PixelOptions | None
    k: int | None
    strictness: Strictness
    voting: Voting | None = None
    metric: Metric | None = None

    @property
    def untrained(self) -> bool:
        """Whether it works as the built-in model does."""
        return self.recipe(0).untrained

    @property
    def features(self) -> Features:
        return "pixels" if self.pixels else "embedding"

    @property
    def usable(self) -> Usable:
        if self.pixels:
            return self.pixels.usable
        return Usable(embed.KEY, tuple(FRAMINGS), flawed_too=False)

    def from_bytes(self, cached: Iterable[bytes]) -> Numbers:
        return self.pixels.extractor.from_bytes(cached) if self.pixels else embed.from_bytes(cached)

    def with_shifts_settled(self, faces: int) -> Spec:
        if self.pixels is None or self.pixels.shifts is not None:
            return self
        shifts = isinstance(self.method, Rlda) and faces <= SHIFTS_UP_TO_FACES
        return replace(self, pixels=replace(self.pixels, shifts=shifts))

    def recipe(self, faces: int) -> Recipe:
        pixels = self.with_shifts_settled(faces).pixels
        shifts = bool(pixels and pixels.shifts)
        return Recipe(self.method, self.k, shifts, self.features, self.voting, self.metric)

    def memory_needed(self, faces: int, people: int) -> int:
        crop = self.pixels and self.pixels.extractor
        shape = (crop.height, crop.width) if crop else (embed.LENGTH,)
        return self.recipe(faces).memory_needed(Size(faces, people, shape))

    def rate(self, gallery: Gallery) -> float:
        return (
            self.strictness.false_accept_rate
            or gallery.settings.get("false_accept_rate")
            or DEFAULT_RATES[self.features]
        )

    def threshold(
        self, asked: Strictness, gallery: Gallery, at_rate: Callable[[float], float]
    ) -> float:
        """The request decides, then the model, then the gallery's setting, then the default."""
        chosen = self.strictness if asked == Strictness() else asked
        if chosen.threshold is not None:
            return chosen.threshold
        return round(at_rate(chosen.false_accept_rate or self.rate(gallery)), 4)

    def to_json(self) -> dict[str, Any]:
        """The body of a train request that asks for this model."""
        body = {"method": self.method.name, **asdict(self.method)}
        body["features"] = self.features
        if pixels := self.pixels:
            body["framing"] = pixels.framing
            body["crop"] = [pixels.extractor.width, pixels.extractor.height]
            body["margin"] = pixels.extractor.margin
            body["clahe_clip"] = pixels.extractor.clahe_clip
            body["shifts"] = pixels.shifts
        vote = {"k": self.k, "voting": self.voting, "metric": self.metric}
        return {**body, **vote, **asdict(self.strictness)}

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Spec:
        """Whatever the body leaves out gets its default."""
        rest = dict(body)
        pixels, k = None, rest.pop("k", None)
        if rest.pop("features", "pixels") == "pixels":
            extractor = PixelExtractor(
                *rest.pop("crop", ()),
                **{key: rest.pop(key) for key in ("margin", "clahe_clip") if key in rest},
            )
            pixels = PixelOptions(rest.pop("framing", None), extractor, rest.pop("shifts", None))
            k = k or Recipe.k
        return cls(
            pixels=pixels,
            k=k,
            strictness=Strictness(rest.pop("false_accept_rate", None), rest.pop("threshold", None)),
            voting=rest.pop("voting", None),
            metric=rest.pop("metric", None),
            method=METHODS[rest.pop("method")](**rest),  # what remains is the method's own
        )

    @classmethod
    def of(cls, model: Model) -> Spec:
        """Of a model that is ready."""
        return BUILT_IN if model.spec is None else cls.from_json(model.spec)


BUILT_IN = Spec(Identity(), None, None, Strictness())


@dataclass(frozen=True)
class Auto:
    """A request to search for the best spec, with the fields in `fixed` held as they are."""

    fixed: Mapping[str, Any]
    time_budget: float = 20

    def to_json(self) -> dict[str, Any]:
        return {"method": "auto", "time_budget": self.time_budget, **self.fixed}

    @classmethod
    def from_json(cls, body: Mapping[str, Any]) -> Self:
        fixed = {key: value for key, value in body.items() if key not in ("method", "time_budget")}
        return cls(fixed, body.get("time_budget", cls.time_budget))


def request_from_json(body: Mapping[str, Any]) -> Spec | Auto:
    return (Auto if body["method"] == "auto" else Spec).from_json(body)


@dataclass(frozen=True)
class Fit:
    """`last_seq` is that of the newest face in the fit. `search` is set if `auto` chose it."""

    components: int
    last_seq: int
    calibration: Calibration
    evaluation: Evaluation
    search: dict[str, Any] | None

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            data["components"],
            data["last_seq"],
            Calibration(**data["calibration"]),
            Evaluation(**data["evaluation"]),
            data.get("search"),
        )
