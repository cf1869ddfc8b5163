"""Take real faces through a temporary server, and print who was named and who was refused."""

from benchmarks.datasets import bundled_orl
from benchmarks.protocol import draw
from benchmarks.server import Gallery, temporary_server


def main() -> None:
    split = draw(bundled_orl(), people=10, photos=5, seed=0)
    print("Faces: the ORL database, by the Olivetti Research Laboratory, Cambridge.\n")
    with temporary_server() as server:
        gallery = Gallery(server)
        gallery.enrol_all(split.enrolled)
        model = gallery.train()
        print(
            f"Enrolled {model['faces']} photos of {model['people']} people and trained "
            f"{model['method']}. The threshold is {model['threshold']}."
        )
        for title, probes in (
            ("New photos of the enrolled people", split.known),
            ("Photos of strangers", split.strangers),
        ):
            answers: dict[str, list[str | None]] = {}
            for label, photo in probes:
                answers.setdefault(label, []).append(gallery.identify(photo)["label"])
            _report(title, answers)


def _report(title: str, answers: dict[str, list[str | None]]) -> None:
    print(f"\n{title}")
    for label in sorted(answers, key=lambda label: int(label[1:])):
        print(f"  {label:4} ->", "".join(f"{name or 'refused':8}" for name in answers[label]))
    pairs = [(label, name) for label, names in answers.items() for name in names]
    right = sum(name == label for label, name in pairs)
    refused = sum(name is None for _, name in pairs)
    print(f"  {right} named rightly, {refused} refused, {len(pairs) - right - refused} misnamed")


if __name__ == "__main__":
    main()
