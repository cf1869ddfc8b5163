"""Measure `auto` over HTTP on photos that it never saw, and compare it with the targets."""

import argparse
import time
from collections import Counter
from dataclasses import dataclass
from functools import partial
from statistics import mean

from benchmarks import datasets, everyday
from benchmarks.protocol import draw, score
from benchmarks.server import Server, temporary_server

MAX_SECONDS, MAX_STRANGERS_NAMED = 30, 0.02
_ALL_PROBES = 2000


@dataclass(frozen=True)
class Result:
    """Means over the draws. `reported` is what the train reply said of the first two rates."""

    first_right: float
    known_named: float
    strangers_named: float | None
    reported: tuple[float, float]
    slowest: float
    winners: Counter[str]


@dataclass(frozen=True)
class Case:
    data: str
    people: int
    photos: int
    draws: int
    first_right: float = 0
    known_named: float = 0

    def measure(self, server: Server, draws: int | None = None) -> Result:
        data, rows, winners = datasets.of_pixels(self.data), [], Counter[str]()
        for seed in range(draws or self.draws):
            split = draw(
                data, self.people, self.photos, seed, _ALL_PROBES if self.first_right else 400
            )
            gallery = server.new_gallery()
            gallery.enrol_all(split.enrolled)
            start = time.monotonic()
            model = gallery.train(features="pixels")
            rows.append((time.monotonic() - start, score(gallery, split), model["evaluation"]))
            winners[model["method"]] += 1
            gallery.call("DELETE").raise_for_status()
        seconds, rates, reported = zip(*rows, strict=True)
        return Result(
            mean(each.first_right for each in rates),
            mean(each.known_named for each in rates),
            mean(each.strangers_named for each in rates) if self.people < len(data) else None,
            (
                mean(each["rank1"] for each in reported),
                mean(each["identification_rate"] for each in reported),
            ),
            max(seconds),
            winners,
        )

    def met(self, result: Result) -> bool:
        return (
            result.first_right >= self.first_right
            and result.known_named >= self.known_named
            and (result.strangers_named or 0) <= MAX_STRANGERS_NAMED
        )


CASES = [
    Case("orl", 40, 5, 5, first_right=0.975),
    Case("yale", 15, 5, 5, first_right=0.96),
    Case("yaleb", 19, 10, 5, first_right=0.99),
    Case("orl", 30, 5, 50, known_named=0.83),
    Case("orl", 10, 5, 50),
    Case("orl", 6, 5, 50),
    Case("orl", 3, 5, 50),
    Case("orl-rest", 10, 5, 50),
    Case("yale", 10, 5, 50),
    Case("yaleb", 10, 10, 50),
    Case("yaleb", 3, 10, 50),
]


def on_lfw(server: Server) -> bool:
    """Whether a bare train does as well as no training."""
    [split] = everyday.lfw()
    gallery = everyday.enrolled(server, split.enrolled)

    def probe() -> dict[float, everyday.Result]:
        ask, kinds = partial(everyday.answers, gallery), (split.known, split.strangers)
        return everyday.results(*(everyday.in_parallel(ask, probes) for probes in kinds))

    before, model, after = probe(), gallery.train(), probe()
    search = model["search"]
    print(f"LFW: auto tried {len(search['tried'])} in {search['seconds']} s", end=" ")
    print(f"and chose {model['method']} on {model['features']}.")
    for rate in everyday.RATES:
        for name, result in (("untrained", before[rate]), ("auto", after[rate])):
            shares = f"{100 * result.known_named:.2f} / {100 * result.strangers_named:.2f}"
            print(f"LFW at {100 * rate:g}%, {name}: {shares}")
    return all(
        after[rate].known_named >= before[rate].known_named
        and after[rate].strangers_named <= before[rate].strangers_named
        for rate in everyday.RATES
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    sets = sorted({"lfw", *(case.data for case in CASES)})
    parser.add_argument("--data", nargs="+", choices=sets, default=sets)
    options = parser.parse_args()
    print("| Data | People | Photos | Draws | Measured | Reported | Slowest, s | Winners |")
    print("| --- " * 8 + "|")
    missed = 0
    with temporary_server() as server:
        for case in (case for case in CASES if case.data in options.data):
            result = case.measure(server)
            measured = result.first_right, result.known_named, result.strangers_named
            cells = [case.data, case.people, case.photos, case.draws]
            for shares in (measured, result.reported):
                cells.append(" / ".join("-" if s is None else f"{100 * s:.1f}" for s in shares))
            cells.append(f"{result.slowest:.1f}")
            cells.append(", ".join(f"{name} {n}" for name, n in result.winners.most_common()))
            met = case.met(result) and result.slowest < MAX_SECONDS
            missed += not met
            print("|", " | ".join(map(str, cells)), "|" if met else "| MISSED", flush=True)
    if "lfw" in options.data:
        with temporary_server(weights_dir=datasets.weights()) as server:
            missed += not on_lfw(server)
    return 1 if missed else 0


if __name__ == "__main__":
    datasets.run(main)
