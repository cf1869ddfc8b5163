"""Rerun the three papers' experiments on the data folder, and print our figures beside theirs."""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import datasets
from facespace.vision.decode import Photo
from facespace.vision.locate import Crop, align_on_eyes
from facespace.vision.pixels import PixelExtractor
from facespace_models import (
    Kpca,
    LdaGsvd,
    Method,
    Pca,
    Pca2d,
    PlainKnn,
    PolynomialPca,
    Samples,
    Wpca,
    Wpca2d,
)

Faces = tuple[Samples, np.ndarray]
Table = dict[tuple[str, int], list[float]]

DIMENSIONS, PHOTOS = (2, 4, 6, 8, 10), (2, 3, 4, 5)
# Tables 1 and 2 of Nhat and Lee: for each method and number of photos, one rate a dimension.
PUBLISHED: Table = {
    ("pca", 2): [39.69, 61.56, 69.69, 78.13, 78.49],
    ("pca", 3): [40.36, 66.79, 70.00, 78.21, 80.36],
    ("pca", 4): [38.75, 63.75, 78.33, 83.75, 86.25],
    ("pca", 5): [37.00, 68.00, 79.50, 85.50, 89.00],
    ("wpca", 2): [44.24, 62.11, 71.22, 81.35, 82.05],
    ("wpca", 3): [44.84, 68.49, 72.75, 82.09, 82.72],
    ("wpca", 4): [41.62, 67.86, 82.35, 85.76, 89.03],
    ("wpca", 5): [41.33, 72.57, 84.57, 88.97, 91.39],
    ("2dpca", 2): [41.56, 59.33, 67.48, 71.93, 77.11],
    ("2dpca", 3): [43.50, 75.17, 79.33, 82.67, 87.67],
    ("2dpca", 4): [44.10, 72.67, 84.10, 89.81, 91.71],
    ("2dpca", 5): [58.22, 73.78, 84.89, 88.22, 89.33],
    ("2dwpca", 2): [43.95, 63.37, 70.18, 74.44, 79.14],
    ("2dwpca", 3): [46.17, 78.89, 81.62, 85.47, 91.49],
    ("2dwpca", 4): [54.20, 74.11, 88.13, 91.72, 95.06],
    ("2dwpca", 5): [60.30, 76.01, 85.55, 89.92, 92.77],
}
PUBLISHED_ERRORS = 4.2  # Kim and Lee: 2 of 48 probes
NEAREST = PlainKnn(k=1)
_COMPONENTS, _SMALL = 50, PixelExtractor(23, 28, clahe_clip=0)


def faces(name: str, extractor: PixelExtractor | None = None) -> Faces:
    """Photos with eyes are aligned as the service aligns them. The others are used whole."""
    images, labels = [], []
    for label, photos in enumerate(datasets.of_pixels(name).values()):
        if name == "yaleb":  # Chattopadhyay's third set has ten photos a person
            photos = [photos[i] for i in np.random.default_rng(label).permutation(len(photos))[:10]]
        for photo in photos:
            size = (92, 112) if photo.eyes else photo.open().size
            crop = Crop(photo.open())
            if photo.eyes:
                crop = align_on_eyes(Photo(photo.data), (photo.eyes[:2], photo.eyes[2:])).crop
            images.append((extractor or PixelExtractor(*size, clahe_clip=0)).extract(crop))
            labels.append(label)
    return Samples(images), np.array(labels)


def splits(labels: np.ndarray, photos: int, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The training and the test positions of seeded random splits."""
    for seed in range(count):
        rng = np.random.default_rng([photos, seed])
        own = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
        yield np.concatenate([o[:photos] for o in own]), np.concatenate([o[photos:] for o in own])


def right(
    features: np.ndarray, labels: np.ndarray, train: np.ndarray, test: np.ndarray, knn: PlainKnn
) -> float:
    names = knn.classify(features[train], labels[train], features[test])
    return 100 * float(np.mean(names == labels[test]))


def nhat_and_lee(runs: int = 30, photos: tuple[int, ...] = PHOTOS) -> Table:
    samples, labels = faces("orl")
    rates: dict[tuple[str, int], list[list[float]]] = {}
    for count in photos:
        for train, test in splits(labels, count, runs):
            part = samples[train]
            for method in (Pca, Wpca, Pca2d, Wpca2d):
                most = DIMENSIONS[-1]
                features = method(most).fit(part, labels[train]).transform(samples.values)
                each = features.shape[1] // most  # a two-dimensional component is a whole row
                row = [
                    right(features[:, : d * each], labels, train, test, NEAREST) for d in DIMENSIONS
                ]
                rates.setdefault((method.name, count), []).append(row)
    return {key: np.mean(rows, axis=0).tolist() for key, rows in rates.items()}


def chattopadhyay(name: str, runs: int = 10) -> dict[str, float]:
    full, small = faces(name), faces(name, _SMALL)
    contenders: dict[str, tuple[Method, Faces]] = {
        "`pca`": (Pca(_COMPONENTS), full),
        **{f"`kpca`, degree {d}": (Kpca(_COMPONENTS, degree=d), full) for d in (2, 3)},
        **{f"`kpca`, degree {d}, 23x28": (Kpca(_COMPONENTS, degree=d), small) for d in (2, 3)},
    }
    for terms in ("quadratic", "root", "cubic"):
        contenders[f"`{terms}`, all pairs, 23x28"] = PolynomialPca(_COMPONENTS, terms), small
        contenders[f"`{terms}`, all pairs"] = PolynomialPca(_COMPONENTS, terms), full
    for terms in ("quadratic", "cubic"):
        for reach in (6, 7, 8, 9):
            method = PolynomialPca(_COMPONENTS, terms, reach)
            contenders[f"`{terms}`, neighbourhood {reach}"] = method, full

    def rate(method: Method, samples: Samples, labels: np.ndarray) -> Iterator[float]:
        for train, test in splits(labels, 5, runs):
            features = method.fit(samples[train], labels[train]).transform(samples.values)
            yield right(features, labels, train, test, NEAREST)

    return {title: np.mean([*rate(method, *data)]) for title, (method, data) in contenders.items()}


def kim_and_lee(extractor: PixelExtractor, draws: int = 100) -> float:
    """Errors in per cent, with three people, seven photos each, and weighted k-NN."""
    samples, labels = faces("yale", extractor)
    rates = []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        three = rng.choice(labels.max() + 1, 3, replace=False)
        own = [rng.permutation(np.flatnonzero(labels == label)) for label in three]
        train, test = np.concatenate([o[:7] for o in own]), np.concatenate([o[7:] for o in own])
        features = LdaGsvd().fit(samples[train], labels[train]).transform(samples.values)
        rates.append(right(features, labels, train, test, PlainKnn(voting="weighted")))
    return 100 - float(np.mean(rates))


def plot(ours: Table, path: Path) -> None:
    import matplotlib
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, names in zip(panels, (("pca", "wpca"), ("2dpca", "2dwpca")), strict=True):
        for name, colour, marker in zip(names, ("#0072b2", "#d55e00"), "ox", strict=True):
            style = {"color": colour, "marker": marker, "markerfacecolor": "none"}
            axes.plot(DIMENSIONS, ours[name, 4], label=f"{name}, Facespace", **style)
            axes.plot(DIMENSIONS, PUBLISHED[name, 4], ":", label=f"{name}, paper", **style)
        axes.set(xlabel="Dimensions", xticks=DIMENSIONS)
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    panels[0].set(ylabel="Right, %")
    figure.suptitle("ORL, four training photos a person")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "facespace"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def table(header: list[object], rows: list[list[object]]) -> None:
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(map(str, cells)), "|", flush=True)
    print()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", help="the folder; the default is FACESPACE_TEST_DATA")
    parser.add_argument("--plot", type=Path, help="where to save the plot of the ORL tables")
    options = parser.parse_args()
    if options.data:
        os.environ["FACESPACE_TEST_DATA"] = options.data
    sets = {"orl": "ORL", "yale": "Yale", "yaleb": "Extended Yale B"}
    for name in sets:
        datasets.folder(name)

    print("Nhat and Lee, ORL. Right in per cent: ours (theirs).\n")
    ours = nhat_and_lee()
    table(
        ["`method`", "Photos", *(f"{count} dimensions" for count in DIMENSIONS)],
        [
            [
                f"`{key[0]}`",
                key[1],
                *(f"{a:.1f} ({b:.1f})" for a, b in zip(ours[key], row, strict=True)),
            ]
            for key, row in PUBLISHED.items()
        ],
    )
    if options.plot:
        plot(ours, options.plot)

    print("Kim and Lee, three people of Yale. Errors in per cent.\n")
    crops = {"default": PixelExtractor(), "face only": PixelExtractor(margin=0.25)}
    table(
        ["Crop", "Ours", "Theirs"],
        [[title, f"{kim_and_lee(each):.1f}", PUBLISHED_ERRORS] for title, each in crops.items()],
    )

    print("Chattopadhyay. Right in per cent. The paper claims that polynomial PCA beats kpca.\n")
    columns = [chattopadhyay(name) for name in sets]
    rows = [[title, *(f"{column[title]:.1f}" for column in columns)] for title in columns[0]]
    table(["Method", *sets.values()], rows)


if __name__ == "__main__":
    datasets.run(main)
