"""Distances and verdicts as CompreFace's similarities."""

from pydantic import BaseModel

from facespace.services.identify import Answer, Verification
from facespace.services.probes import Probe

UNKNOWN = "unknown"

_STEEPNESS = 12  # about that of CompreFace's own curve, where it crosses one half
# By default, Double Take shows a name from 0.4 and matches from 0.6. Viseron matches from 0.5.
_MOST_UNNAMED, _LEAST_NAMED = 0.39, 0.6


class Match(BaseModel):
    subject: str
    similarity: float


def similarity(distance: float, threshold: float, *, named: bool) -> float:
    """It rises as the distance falls: from 0.6 to 1 for a name, and from 0 to 0.39 otherwise."""
    nearness = 1 / (1 + (distance / max(threshold, 1e-9)) ** _STEEPNESS)  # 0.5 at the threshold
    if named:
        return round(1 - 2 * (1 - _LEAST_NAMED) * (1 - nearness), 5)
    return round(_MOST_UNNAMED * nearness, 5)


def of_verification(found: Verification) -> float:
    return similarity(found.distance, found.threshold, named=found.reason is None)


def matches[Probed: Probe](answer: Answer[Probed], *, trusted: bool) -> list[Match]:
    """Best first. Only the person who is named can score high, however near a runner-up is."""
    found = []
    for rank, candidate in enumerate(answer.candidates if trusted else answer.candidates[:1]):
        named = rank == 0 and answer.reason is None
        found.append(
            Match(
                subject=candidate.label if named or trusted else UNKNOWN,
                similarity=similarity(candidate.distance, answer.threshold, named=named),
            )
        )
    return sorted(found, key=lambda match: -match.similarity)
