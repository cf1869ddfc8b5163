"""Choose among candidates on one gallery, without taking luck for merit."""

import math
import time
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import bdtrc, expit

from facespace_models.arrays import Floats, Integers, Mask
from facespace_models.errors import FitError
from facespace_models.evaluation import Evaluation, Rates, thresholds
from facespace_models.splits import PHOTO_FOLDS, Protocol, resampled
from facespace_models.trials import Experiment, Trials

type Move[Candidate] = Callable[[Candidate], Iterable[Candidate]]

_SOFTNESS = 0.05  # of the logarithm of distance over threshold
_WRONG_FIRST = 2  # what a wrong first candidate costs, where a right name earns 1
# Merit is judged at a looser rate than is asked for. A quantile far out in the tail is noisy, and
# the search would favour the candidates whose threshold is too loose by luck.
_LENIENCE = 3
# A candidate must be better by this many standard errors. With few people, the many small changes
# mostly find settings in which just those people lie far apart, and strangers then get names.
_STEP, _STEP_TIMES_PEOPLE = 0.5, 25
_FACES_TRIED, _MOST_ROUNDS = 600, 3  # a small gallery goes through the five splits again
_CHANCE = 0.05
_RESAMPLES = 500


@dataclass(frozen=True)
class Outcome:
    """A candidate's trials, with each probe's threshold at a false-accept `rate` and its merit."""

    trials: Trials
    rate: float
    limits: Floats
    merit: Floats

    @classmethod
    def of(cls, experiment: Experiment, trials: Trials, rate: float) -> Self:
        lenient = thresholds(experiment, trials, max(min(_LENIENCE * rate, 0.5), rate))
        # A smooth step at the threshold is less noisy than counting names.
        clearance = np.log(np.maximum(lenient, 1e-9) / np.clip(trials.distance, 1e-9, 2))
        merit = np.where(trials.right, expit(clearance / _SOFTNESS), -_WRONG_FIRST)
        return cls(trials, rate, thresholds(experiment, trials, rate), merit)

    @property
    def named(self) -> Mask:
        return np.less_equal(self.trials.distance, self.limits)

    @property
    def names(self) -> int:
        """How many known probes got the right name."""
        return int(np.sum(self.named & self.trials.right))

    def rates(self) -> Rates:
        return Rates.of(self.trials, self.named)


@dataclass(frozen=True)
class Optimism:
    """How much better the winner's rates look than they are, for having been picked as the best."""

    rank1: float = 0
    identification_rate: float = 0

    def deducted_from(self, evaluation: Evaluation) -> Evaluation:
        if evaluation.rank1 is None or evaluation.identification_rate is None:
            return evaluation
        rank1 = max(evaluation.rank1 - self.rank1, 0)
        named = max(evaluation.identification_rate - self.identification_rate, 0)
        return replace(evaluation, rank1=rank1, identification_rate=min(named, rank1))


class Search[Candidate: Hashable]:
    """Tries candidates on the same splits until `deadline`, on the monotonic clock.

    The first always runs. `prepare` gives a candidate's experiment and the false-accept
    rate that it would run at.
    """

    def __init__(
        self,
        people: Integers,
        prepare: Callable[[Candidate], tuple[Experiment, float]],
        deadline: float,
    ) -> None:
        self._people, self._prepare, self._deadline = people, prepare, deadline
        rounds = min(max(round(_FACES_TRIED / len(people)), 1), _MOST_ROUNDS)
        self._splits = list(Protocol(rounds * PHOTO_FOLDS).draw(people))
        self.tried: dict[Candidate, Outcome | FitError] = {}
        self.cut_short = False

    def outcome(self, candidate: Candidate) -> Outcome | None:
        """None if it cannot be fitted, or if the time was up."""
        if candidate not in self.tried:
            if self.cut_short:
                return None
            experiment, rate = self._prepare(candidate)
            parts = []
            try:
                for split in self._splits:
                    if self.tried and time.monotonic() > self._deadline:
                        self.cut_short = True
                        return None
                    parts.append(experiment.run([split]))
            except FitError as error:
                self.tried[candidate] = error.with_traceback(None)
            else:
                self.tried[candidate] = Outcome.of(experiment, Trials.joined(parts), rate)
        found = self.tried[candidate]
        return found if isinstance(found, Outcome) else None

    def pick(self, held: Candidate, move: Move[Candidate], step: float = _STEP) -> Candidate:
        """The best of what the move offers, if that is better than what is held."""
        gains = {held: 0.0}
        if old := self.outcome(held):
            for candidate in move(held):
                if new := self.outcome(candidate):
                    each = self._totals(new, new.merit) - self._totals(old, old.merit)
                    if each.sum() > step * each.std() * math.sqrt(len(each)):
                        gains[candidate] = float(each.sum())
        return max(gains, key=gains.__getitem__)

    def refine(self, held: Candidate, moves: Sequence[Move[Candidate]]) -> Candidate:
        """Take each move in turn, and go on from its best."""
        step = max(_STEP, _STEP_TIMES_PEOPLE / (int(self._people.max()) + 1))
        for move in moves:
            held = self.pick(held, move, step)
        return held

    def can_be_beaten(self, holder: Outcome) -> bool:
        missed = self._totals(holder, ~(holder.named & holder.trials.right))
        return self._beyond_chance(int(np.count_nonzero(missed)), 0)

    def successor(self, holder: Outcome, challengers: Iterable[Candidate]) -> Candidate | None:
        """The best of those that name more people better than chance allows, and no more strangers.

        All run at the holder's rate. This is a sign test over people, since one person's photos
        rise and fall together, and it allows for the number of candidates.
        """
        names: dict[Candidate, int] = {}
        for challenger in challengers:
            if (found := self.outcome(challenger)) is None:
                continue
            pair = Outcome.of(self._prepare(challenger)[0], found.trials, holder.rate), holder
            new, old = (self._totals(each, each.named & each.trials.right) for each in pair)
            theirs, ours = (each.named[each.trials.stranger] for each in pair)
            safe = theirs.sum() <= max(float(ours.sum()), holder.rate * len(ours))
            if safe and self._beyond_chance(int(np.sum(new > old)), int(np.sum(new < old))):
                names[challenger] = pair[0].names
        return max(names, key=names.__getitem__, default=None)

    def optimism(self, winner: Candidate, rivals: Iterable[Candidate]) -> Optimism:
        """Pick the best on resampled people, and score it on the people not drawn.

        This is the bootstrap bias correction of Tsamardinos, Greasidou and Borboudakis (2018).
        """
        outcomes = [o for each in dict.fromkeys([winner, *rivals]) if (o := self.outcome(each))]
        if len(outcomes) < 2:
            return Optimism()
        probes = self._totals(outcomes[0], np.ones(len(outcomes[0].trials)))
        drawn = resampled(len(probes), _RESAMPLES)
        merits = np.array([self._totals(each, each.merit) for each in outcomes])
        picked, unseen = (drawn @ merits.T).argmax(axis=1), drawn == 0

        def excess(flags: Callable[[Outcome], Mask]) -> float:
            hits = np.array([self._totals(each, flags(each)) for each in outcomes])
            lost = np.sum((hits[0] - hits[picked]) * unseen)
            return max(float(lost / max(np.sum(probes * unseen), 1)), 0)

        return Optimism(
            excess(lambda o: o.trials.right), excess(lambda o: o.trials.right & o.named)
        )

    def _beyond_chance(self, wins: int, losses: int) -> bool:
        challengers = max(len(self.tried) - 1, 1)
        return wins > 0 and bool(bdtrc(wins - 1, wins + losses, 0.5) <= _CHANCE / challengers)

    def _totals(self, outcome: Outcome, values: Floats | Mask) -> Floats:
        """The sum over each person's known probes."""
        trials = outcome.trials
        known = ~trials.stranger
        count = int(self._people.max()) + 1
        return np.asarray(np.bincount(trials.truth[known], values[known], count), float)
