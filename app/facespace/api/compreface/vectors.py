"""An embedding as a bare list of numbers.

Only the direction is matched. The length carries what the verdict needs beside it, so that a face
gets the same answer by its embedding as by its image: 1 for a whole face, down to a half for the
tightest crop, and a quarter for one that failed the quality check.
"""

import math
from typing import Annotated

import numpy as np
from pydantic import AfterValidator, Field

from facespace.vision.embed import LENGTH, Embedding

_FLAWED, _SOUND_FROM = 0.25, 0.4


def to_numbers(embedding: Embedding) -> list[float]:
    length = _FLAWED if embedding.flaw else 1 - embedding.tightness / 2
    return [round(length * value, 8) for value in embedding.vector.tolist()]


def from_numbers(numbers: list[float]) -> Embedding:
    length = math.hypot(*numbers)
    direction = np.array([value / length for value in numbers], np.float32)
    tightness = min(max(round(2 * (1 - length), 5), 0), 1)
    return Embedding(direction, "indistinct" if length < _SOUND_FROM else None, tightness)


def _checked(numbers: list[float]) -> list[float]:
    if len(numbers) != LENGTH or not 0 < math.hypot(*numbers) < math.inf:
        raise ValueError(f"Send the {LENGTH} numbers that this server's calculator plugin gave")
    return numbers


Numbers = Annotated[list[float], Field(fail_fast=True), AfterValidator(_checked)]
