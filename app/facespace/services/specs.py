"""What a model is asked to be, and what its fit found. Both are stored as JSON."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self

from facespace.storage.galleries import Gallery
from facespace.vision.locate import Framing
from facespace.vision.pixels import PixelExtractor
from facespace_models import METHODS, Calibration, Evaluation, Method, Recipe, Rlda

DEFAULT_FALSE_ACCEPT_RATE = 0.01
SHIFTS_UP_TO_FACES = 300  # five times the samples means up to 25 times a fit's arithmetic

Features = Literal["pixels", "embedding"]


@dataclass(frozen=True)
class Strictness:
    """A false-accept rate or a fixed threshold. With neither, the level above decides."""

    false_accept_rate: float | None = None
    threshold: float | None = None


@dataclass(frozen=True)
class Spec:
    """`framing` and `shifts` may be None, which leaves them to the gallery's faces."""

    method: Method
    features: Features
    framing: Framing | None
    extractor: PixelExtractor
    k: int
    shifts: bool | None
    strictness: Strictness

    def recipe(self, faces: int) -> Recipe:
        worthwhile = isinstance(self.method, Rlda) and faces <= SHIFTS_UP_TO_FACES
        return Recipe(self.method, self.k, worthwhile if self.shifts is None else self.shifts)

    def rate(self, gallery: Gallery) -> float:
        return (
            self.strictness.false_accept_rate
            or gallery.settings.get("false_accept_rate")
            or DEFAULT_FALSE_ACCEPT_RATE
        )

    def to_json(self) -> dict[str, Any]:
        """The body of a train request that asks for this model."""
        return {
            "method": self.method.name,
            **asdict(self.method),
            "features": self.features,
            "framing": self.framing,
            "crop": [self.extractor.width, self.extractor.height],
            "margin": self.extractor.margin,
            "clahe_clip": self.extractor.clahe_clip,
            "k": self.k,
            "shifts": self.shifts,
            **asdict(self.strictness),
        }

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> Self:
        rest = dict(data)
        width, height = rest.pop("crop")
        return cls(
            features=rest.pop("features"),
            framing=rest.pop("framing"),
            extractor=PixelExtractor(width, height, rest.pop("margin"), rest.pop("clahe_clip")),
            k=rest.pop("k"),
            shifts=rest.pop("shifts"),
            strictness=Strictness(rest.pop("false_accept_rate"), rest.pop("threshold")),
            method=METHODS[rest.pop("method")](**rest),  # what remains is the method's own
        )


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


def threshold_for(
    asked: Strictness, spec: Spec, fit: Fit, gallery: Gallery, people: int, faces: int
) -> float:
    """The request decides, then the model, then the gallery's setting, then the default."""
    chosen = spec.strictness if asked == Strictness() else asked
    if chosen.threshold is not None:
        return chosen.threshold
    rate = chosen.false_accept_rate or spec.rate(gallery)
    return round(fit.calibration.threshold(rate, people, faces), 4)
