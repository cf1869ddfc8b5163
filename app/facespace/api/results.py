"""What an evaluation found for one spec, as replies show it."""

from typing import Any

from pydantic import BaseModel, Field

from facespace.api.fields import Failure, ShownId, ShownLabel


class Estimate(BaseModel):
    """A share between 0 and 1, with its 95% interval."""

    value: float = Field(description="Over the probes of all splits.", examples=[0.97])
    low: float = Field(description="The interval's lower end.", examples=[0.94])
    high: float = Field(description="The interval's upper end.", examples=[0.99])


class CurvePoint(BaseModel):
    """What one threshold would do."""

    false_accept_rate: float = Field(
        description="At most this share of strangers' probes got a name.", examples=[0.01]
    )
    identification_rate: float = Field(
        description="This share of known probes got the right one.", examples=[0.84]
    )
    threshold: float = Field(description="The greatest distance that got a name.", examples=[0.7])


class PersonNamed(BaseModel):
    """A person, under their present label."""

    id: ShownId = Field(description="The person's id.")
    label: ShownLabel


class Confusion(BaseModel):
    """One person who was taken for another."""

    person: PersonNamed
    taken_for: PersonNamed
    count: int = Field(
        description="How often the other came first, or got a stranger their name.", examples=[3]
    )
    named: int = Field(description="How many of those got the wrong name.", examples=[1])
    probes: int = Field(description="How many of the person's probes there were.", examples=[18])


class Suspect(BaseModel):
    """A face that matches another person as faces usually match their own."""

    face_id: ShownId = Field(description="The face's id.")
    person: PersonNamed
    resembles: PersonNamed
    distance: float = Field(description="To the person whom it resembles.", examples=[0.52])
    own_distance: float | None = Field(
        description="To its own person. Null if they were not among the first 20.", examples=[1.1]
    )


class Result(BaseModel):
    """One spec's results. A rate is null, and a curve empty, where no probe could be tried."""

    spec: dict[str, Any] = Field(
        description="It can be posted to train.", examples=[{"method": "rlda"}]
    )
    error: Failure | None = Field(None, description="Set if a split could not be fitted.")
    rank1: Estimate | None = Field(None, description="Known probes whose first candidate is right.")
    identification_rate: Estimate | None = Field(
        None, description="Known probes that got the right name, at the spec's own threshold."
    )
    misidentification_rate: Estimate | None = Field(
        None, description="Known probes that got a wrong name."
    )
    false_accept_rate: Estimate | None = Field(
        None, description="Strangers' probes that got any name."
    )
    equal_error_rate: Estimate | None = Field(
        None,
        description="Where strangers get a name as often as known probes miss the right one.",
    )
    threshold: float | None = Field(
        None, description="The mean of the splits' thresholds.", examples=[0.68]
    )
    match_curve: list[float] = Field(
        [],
        description="Known probes with the right person among the first 1, 2, ... 20 candidates.",
        examples=[[0.97, 0.99, 1]],
    )
    identification_curve: list[CurvePoint] = Field(
        [], description="The identification rate against the false-accept rate."
    )
    confused: list[Confusion] = Field([], description="Up to 20 pairs, the most frequent first.")
    mislabelled: list[Suspect] = Field([], description="Up to 20 faces, the clearest first.")
    known_probes: int = Field(0, description="How many, over all splits.", examples=[320])
    stranger_probes: int = Field(0, description="How many, over all splits.", examples=[400])
    note: str | None = Field(None, description="What the gallery lacks to support these rates.")
    seconds: float | None = Field(None, description="How long this spec took.", examples=[4.2])
