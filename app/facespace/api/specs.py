"""A model's spec as requests word it. Its shape follows from the registry of methods."""

import dataclasses
from typing import Annotated, Any, Literal, Union

from pydantic import Field, create_model

from facespace.api.bodies import validated
from facespace.api.fields import StrictnessFields, lower
from facespace.errors import InvalidError
from facespace.services.specs import OF_PIXELS, SHIFTS_UP_TO_FACES, Auto, Spec
from facespace.vision.locate import Framing
from facespace.vision.pixels import MAX_CROP_SIDE, MIN_CROP_SIDE, PixelExtractor
from facespace_models import METHODS, FitError, Method, Recipe, Rlda
from facespace_models.metrics import Metric
from facespace_models.plain import Voting
from facespace_models.signatures import Features

_Side = Annotated[int, Field(ge=MIN_CROP_SIDE, le=MAX_CROP_SIDE)]


class SpecFields(StrictnessFields):
    """The options that every method takes."""

    features: Features | None = Field(
        default=None, description="What to project. A named method defaults to `pixels`."
    )
    framing: Framing | None = Field(
        default=None, description="Which faces to train on, if the gallery has both kinds."
    )
    crop: tuple[_Side, _Side] = Field(
        default=(PixelExtractor.width, PixelExtractor.height),
        description="Width and height of the grey crop.",
    )
    margin: float = Field(
        default=PixelExtractor.margin,
        ge=0.05,
        le=0.37,
        description="The share of the crop's width beside each eye. `cropped` faces ignore it.",
    )
    clahe_clip: float = Field(
        default=PixelExtractor.clahe_clip,
        ge=0,
        le=256,
        description="CLAHE's contrast limit. 0 turns CLAHE off.",
    )
    shifts: bool | None = Field(
        default=None,
        description="Also fit on four copies of each crop, moved by one pixel. By default rlda "
        f"does so for up to {SHIFTS_UP_TO_FACES} faces.",
    )
    k: Annotated[int, Field(ge=1, le=100)] | None = Field(
        default=None,
        description=f"How many of each person's nearest faces vote: by default {Recipe.k} for "
        f"pixels and all for embeddings. In the plain k-NN, how many of all faces: {Recipe.k}.",
    )
    voting: Voting | None = Field(
        default=None,
        description="Pick the person by the papers' plain k-NN over all faces, with this vote. "
        "With only `metric` stated, it is `weighted`.",
    )
    metric: Metric | None = Field(
        default=None,
        description="Pick the person by the papers' plain k-NN over all faces, with this distance. "
        "With only `voting` stated, it is `euclidean`.",
    )


_ABOUT_AUTO = (
    "Searches features, crop, CLAHE, method and options on the gallery's own faces. Whatever the "
    "request states is held, and an option of rlda holds the method too."
)


def _options(method: type[Method]) -> dict[str, Any]:
    return {
        option.name: (option.type, Field(option.default, **option.metadata))
        for option in dataclasses.fields(method)
    }


_TIME_BUDGET = Field(
    Auto.time_budget, gt=0, le=3600, description="Seconds for the search, without the final fit."
)
OPTIONS: dict[str, dict[str, Any]] = {
    **{name: _options(method) for name, method in METHODS.items()},
    "auto": {"time_budget": (float, _TIME_BUDGET), **_options(Rlda)},
}


def about(name: str) -> str:
    return _ABOUT_AUTO if name == "auto" else str(METHODS[name].__doc__)


def models_for[Fields: SpecFields](base: type[Fields], prefix: str) -> dict[str, type[Fields]]:
    """For each method, a model with the base's fields and the method's options."""
    models = {}
    for name, options in OPTIONS.items():
        title = prefix + (METHODS[name].__name__ if name in METHODS else "Auto")
        default = name if name == "auto" else ...
        method: Any = (Literal[name], Field(default, description=about(name)))
        models[name] = create_model(
            title, __base__=base, __doc__=about(name), method=method, **options
        )
    return models


def any_of[Fields: SpecFields](models: dict[str, type[Fields]]) -> Any:
    return Union[*models.values()]


def parse[Fields: SpecFields](
    models: dict[str, type[Fields]], fields: dict[str, Any]
) -> tuple[Spec | Auto, Fields]:
    """A null counts as absent, and words match in any letter case."""
    fields = {name: lower(value) for name, value in fields.items()}
    name = str(fields.get("method") or "auto")
    if (model := models.get(name)) is None:
        raise InvalidError("unknown_method", f"method must be auto, {', '.join(METHODS)}.")
    given = {k: v for k, v in fields.items() if v is not None or k not in model.model_fields}
    body = validated(model, {**given, "method": name})
    stated = body.model_dump(
        mode="json", include={*SpecFields.model_fields, *OPTIONS[name]}, exclude_unset=True
    )
    if body.features == "embedding":
        _check_suits_embeddings(name, stated)
    if name == "auto":
        return Auto.from_json(stated), body
    try:
        return Spec.from_json({**stated, "method": name}), body
    except FitError as error:
        raise InvalidError("invalid_request", str(error)) from None


def _check_suits_embeddings(name: str, stated: dict[str, Any]) -> None:
    if name in METHODS and METHODS[name].needs_pixels:
        raise InvalidError(
            "invalid_request",
            f"{name} works on the rows and columns of an image, which an embedding lacks. "
            "Use features pixels, or another method.",
        )
    if misplaced := [option for option in OF_PIXELS if option in stated]:
        raise InvalidError(
            "invalid_request",
            f"Only features pixels takes {', '.join(misplaced)}. Leave that out for embedding.",
        )
