"""Measure recognition and false accepts over HTTP, and compare them with the targets."""

import argparse
from dataclasses import dataclass, field

from benchmarks import datasets
from benchmarks.protocol import Rates, draw, mean_rates
from benchmarks.server import Server, temporary_server

METHODS = ["pca", "lda_gsvd", "rlda"]
MAX_STRANGERS_NAMED = 0.02


@dataclass(frozen=True)
class Case:
    """A gallery's shape, and the least rates that each method must reach on it."""

    data: str
    people: int
    photos: int
    first_right: dict[str, float] = field(default_factory=dict)
    known_named: dict[str, float] = field(default_factory=dict)

    def measure(self, server: Server, seeds: range) -> dict[str, Rates]:
        data = datasets.of_pixels(self.data)
        splits = [draw(data, self.people, self.photos, seed) for seed in seeds]
        return mean_rates(server, splits, METHODS)

    def met(self, method: str, rates: Rates) -> bool:
        return (
            rates.first_right >= self.first_right.get(method, 0)
            and rates.known_named >= self.known_named.get(method, 0)
            and rates.strangers_named <= MAX_STRANGERS_NAMED
        )


CASES = [
    Case("orl", 30, 5, {"pca": 0.9, "lda_gsvd": 0.9, "rlda": 0.95}, {"rlda": 0.75}),
    Case("orl", 10, 5, known_named={"rlda": 0.65}),
    Case("orl", 3, 7, known_named={"rlda": 0.75}),
    Case("orl", 3, 5),
    Case("yaleb", 15, 10),
    Case("yaleb", 10, 10),
    Case("yaleb", 10, 5),
    Case("yaleb", 3, 10),
    Case("yaleb", 3, 5),
    Case("yale", 10, 5),
    Case("yale", 3, 5),
    Case("orl-rest", 10, 5, known_named={"rlda": 0.65}),
    Case("orl-rest", 3, 7, known_named={"rlda": 0.75}),
    Case("yaleb-rest", 6, 10),
    Case("yaleb-rest", 3, 10),
]


def turned_photos_missed(server: Server, people: datasets.People, size: int) -> int:
    """Enrol in galleries of this size, then probe with each photo turned and enlarged."""
    labels, missed = list(people), 0
    for start in range(0, len(labels), size):
        group = {label: people[label] for label in labels[start : start + size]}
        gallery = server.new_gallery()
        gallery.enrol_all(group)
        gallery.train(method="pca")
        for label, (photo, *_) in group.items():
            missed += sum(gallery.identify(photo.turned(a, 3))["label"] != label for a in (25, -25))
        gallery.call("DELETE").raise_for_status()
    return missed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--draws", type=int, default=50)
    sets = sorted({"lfw", *(case.data for case in CASES)})
    parser.add_argument("--data", nargs="+", choices=sets, default=sets)
    options = parser.parse_args()
    print("| Data | People | Photos | Method | First right | Named | Misnamed | Strangers named |")
    print("| --- " * 8 + "|")
    missed = 0
    with temporary_server() as server:
        for case in (case for case in CASES if case.data in options.data):
            for method, rates in case.measure(server, range(options.draws)).items():
                cells = [case.data, case.people, case.photos, method]
                cells += [f"{100 * rate:.1f}" for rate in rates]
                met = case.met(method, rates)
                missed += not met
                print("|", " | ".join(map(str, cells)), "|" if met else "| MISSED", flush=True)
        if "lfw" in options.data:
            people = datasets.clicked("lfw", "known")
            for size in (3, 10, len(people)):
                wrong = turned_photos_missed(server, people, size)
                print(f"LFW turned, galleries of {size}: {wrong} of {2 * len(people)} missed")
                missed += wrong
    return 1 if missed else 0


if __name__ == "__main__":
    datasets.run(main)
