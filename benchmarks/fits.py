"""Time single fits against scikit-learn's and OpenCV's, on one thread and the same crops."""

from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np
from sklearn.decomposition import PCA, KernelPCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from threadpoolctl import threadpool_limits

from benchmarks import datasets
from benchmarks.timing import in_turns
from facespace.vision.locate import Crop
from facespace.vision.pixels import PixelExtractor
from facespace_models import Fisherfaces, Kpca, LdaGsvd, Method, Pca, PlainKnn, Rlda

Fit = Callable[[np.ndarray, np.ndarray], Any]
Transform = Callable[[Any, np.ndarray], np.ndarray]

COMPONENTS, SIGMA = 50, 20


def flat(images: np.ndarray) -> np.ndarray:
    return images.reshape(len(images), -1)


def scikit_learn(estimator: Any) -> tuple[Fit, Transform]:
    return (
        lambda images, labels: estimator.fit(flat(images), labels),
        lambda fitted, images: fitted.transform(flat(images)),
    )


def opencv(create: Callable[[], Any]) -> tuple[Fit, Transform]:
    def fit(images: np.ndarray, labels: np.ndarray) -> Any:
        recognizer = create()
        recognizer.train(list(images), labels.astype(np.int32))
        return recognizer

    return fit, lambda r, images: (flat(images) - r.getMean()) @ r.getEigenVectors()


def contests(*, with_opencv: bool) -> list[tuple[str, Method, str, tuple[Fit, Transform], float]]:
    """Each with the least ratio on ORL. Both sides get bytes, so `gamma` does the scaling."""
    polynomial = KernelPCA(COMPONENTS, kernel="poly", degree=2, gamma=255**-2)
    gaussian = KernelPCA(COMPONENTS, kernel="rbf", gamma=0.5 / (255 * SIGMA) ** 2)
    lda = "scikit-learn LDA", scikit_learn(LinearDiscriminantAnalysis()), 2
    rows = [
        ("pca", Pca(COMPONENTS), "scikit-learn PCA", scikit_learn(PCA(COMPONENTS)), 2),
        ("kpca, polynomial", Kpca(COMPONENTS), "scikit-learn", scikit_learn(polynomial), 2),
        (
            "kpca, Gaussian",
            Kpca(COMPONENTS, "gaussian", sigma=SIGMA),
            "scikit-learn",
            scikit_learn(gaussian),
            2,
        ),
        *((method.name, method, *lda) for method in (LdaGsvd(), Rlda(), Fisherfaces())),
    ]
    if with_opencv:
        eigen = opencv(partial(cv2.face.EigenFaceRecognizer_create, COMPONENTS))
        fisher = opencv(cv2.face.FisherFaceRecognizer_create)
        rows.append(("pca", Pca(COMPONENTS), "OpenCV Eigenfaces", eigen, 4))
        rows.append(("fisherfaces", Fisherfaces(), "OpenCV Fisherfaces", fisher, 4))
    return rows


def orl() -> tuple[np.ndarray, np.ndarray]:
    people = list(datasets.cropped("orl").values())
    images = np.array([photo.open() for photos in people for photo in photos])
    return images, np.repeat(np.arange(len(people)), [len(photos) for photos in people])


def crops(count: int) -> tuple[np.ndarray, np.ndarray]:
    """Default crops of Extended Yale B, ORL and the middle of LFW's photos."""
    images, labels = [], []
    sets = [datasets.cropped("yaleb"), datasets.cropped("orl")]
    sets += [datasets.everyday("known"), datasets.everyday("tuning")]
    for label, photos in enumerate(photos for people in sets for photos in people.values()):
        for photo in photos:
            image = photo.open().crop((60, 50, 190, 206)) if photo.detect else photo.open()
            images.append(PixelExtractor().extract(Crop(image)))
            labels.append(label)
    return np.array(images[:count]), np.array(labels[:count])


def accuracy(fit: Fit, transform: Transform, images: np.ndarray, labels: np.ndarray) -> float:
    """Nearest neighbour, with every fifth image left out of the fit."""
    held = np.arange(len(labels)) % 5 == 0
    features = transform(fit(images[~held], labels[~held]), images)
    names = PlainKnn(k=1).classify(features[~held], labels[~held], features[held])
    return 100 * float(np.mean(names == labels[held]))


def main() -> int:
    if not hasattr(cv2, "face"):
        raise datasets.MissingDataError("OpenCV's contrib modules are missing. Run `make fits`")
    print("| Images | Method | Peer | ms | Peer, ms | Times as fast | Right, % | Peer, % |")
    print("| --- " * 8 + "|")
    cv2.setNumThreads(1)
    missed = 0
    for (images, labels), small in ((orl(), True), (crops(4000), False)):
        for title, method, peer, theirs, least in contests(with_opencv=small):
            ours = method.fit, lambda projection, images: projection.transform(images)
            repeats = (5 if "OpenCV" in peer else 21) if small else 3
            with threadpool_limits(1):
                fits = (partial(fit, images) for fit, _ in (ours, theirs))
                own, other = in_turns(*fits, inputs=[labels] * repeats)
            cells = [len(images), title, peer, f"{own:.0f}", f"{other:.0f}", f"{other / own:.2f}"]
            cells += [f"{accuracy(*side, images, labels):.1f}" for side in (ours, theirs)]
            met = other / own >= (least if small else 1)
            missed += not met
            print("|", " | ".join(map(str, cells)), "|" if met else "| MISSED", flush=True)
    return 1 if missed else 0


if __name__ == "__main__":
    datasets.run(main)
