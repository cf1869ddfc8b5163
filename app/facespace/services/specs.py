"""What a model is asked to be, and what its fit found. Both are stored as JSON."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass
from typing import Any, Self

from facespace.storage.faces import Usable
from facespace.storage.galleries import Gallery
from facespace.storage.models import Model
from facespace.vision import embed
from facespace.vision.locate import FRAMINGS, Framing
from facespace.vision.pixels import PixelExtractor
from facespace_models import METHODS, Calibration, Evaluation, Method, Recipe, Rlda
from facespace_models.arrays import Numbers
from facespace_models.signatures import Features

DEFAULT_RATES: dict[Features, float] = {"pixels": 0.01, "embedding": 0.001}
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
    """With no `pixels` the features are embeddings. Only the built-in model has no `method`."""

    method: Method | None
    pixels: PixelOptions | None
    k: int | None
    strictness: Strictness

    @property
    def method_name(self) -> str:
        return self.method.name if self.method else "none"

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

    def recipe(self, faces: int) -> Recipe:
        assert self.method is not None, "the built-in model is never fitted"
        shifts = self.pixels.shifts if self.pixels else False
        if shifts is None:
            shifts = isinstance(self.method, Rlda) and faces <= SHIFTS_UP_TO_FACES
        return Recipe(self.method, self.k, shifts, self.features)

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
        body = {"method": self.method_name, **(asdict(self.method) if self.method else {})}
        body["features"] = self.features
        if pixels := self.pixels:
            body["framing"] = pixels.framing
            body["crop"] = [pixels.extractor.width, pixels.extractor.height]
            body["margin"] = pixels.extractor.margin
            body["clahe_clip"] = pixels.extractor.clahe_clip
            body["shifts"] = pixels.shifts
        return {**body, "k": self.k, **asdict(self.strictness)}

    @classmethod
    def of(cls, model: Model) -> "Spec":
        if model.spec is None:
            return BUILT_IN
        rest = dict(model.spec)
        pixels = None
        if rest.pop("features") == "pixels":
            width, height = rest.pop("crop")
            extractor = PixelExtractor(width, height, rest.pop("margin"), rest.pop("clahe_clip"))
            pixels = PixelOptions(rest.pop("framing"), extractor, rest.pop("shifts"))
        return cls(
            pixels=pixels,
            k=rest.pop("k"),
            strictness=Strictness(rest.pop("false_accept_rate"), rest.pop("threshold")),
            method=METHODS[rest.pop("method")](**rest),  # what remains is the method's own
        )


BUILT_IN = Spec(None, None, None, Strictness())


@dataclass(frozen=True)
class Fit:
    """`last_seq` is that of the newest face in the fit."""

    components: int
    last_seq: int
    calibration: Calibration
    evaluation: Evaluation

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        return cls(
            data["components"],
            data["last_seq"],
            Calibration(**data["calibration"]),
            Evaluation(**data["evaluation"]),
        )
