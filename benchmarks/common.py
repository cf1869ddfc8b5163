"""Fit the embedding's `common.txt` on the tuning part of LFW, and print it."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks import datasets
from benchmarks.degrade import (
    BLOCKS,
    SMOOTH,
    compressed,
    cut,
    noisy,
    shrunk,
    side_lit,
    smeared,
    spoilt,
)
from facespace.services.weights import DETECTOR, EMBEDDER
from facespace.vision.decode import Photo
from facespace.vision.detect import Finder
from facespace.vision.embed import DAMAGE_DRIFTS, aligned
from facespace.vision.locate import align_on_landmarks
from facespace.vision.networks import Networks
from facespace_models.arrays import unit_rows

DAMAGE = [
    *(shrunk(pixels, SMOOTH) for pixels in (16, 10)),
    *(shrunk(pixels, BLOCKS) for pixels in (16, 13)),
    *(smeared(17, degrees) for degrees in (0, 45, 90, 135)),
    noisy(25),
    noisy(20, shrunk(16, SMOOTH)),
    compressed(5),
    compressed(75, gain=0.15),
]
SETTING_DRIFTS = 2  # each further direction would cost more of the person than it removes
SETTING = [
    cut(95, 120),
    cut(76, 90),
    side_lit(1),
    side_lit(-1),
    lambda image: cut(76, 90)(side_lit(1)(image)),
    lambda image: cut(76, 90)(side_lit(-1)(image)),
]


def mean_embedding(networks: Networks, files: list[bytes]) -> np.ndarray:
    embeddings = []
    for data in files:
        photo = Photo(data)
        finder, middle = Finder(networks, photo), complex(*photo.size) / 2
        faces = sorted(finder.search(None, 100), key=lambda face: abs(face.centre - middle))
        if faces and (face := finder.sharpen(faces[0])):
            raw = networks.embed(aligned(networks, align_on_landmarks(photo, face).crop).face)
            embeddings.append(raw / np.linalg.norm(raw))
    return np.mean(embeddings, axis=0)


def main() -> None:
    networks = Networks(DETECTOR.read(datasets.weights()), EMBEDDER.read(datasets.weights()))
    people = datasets.everyday("tuning").values()
    mean = mean_embedding(networks, [photo.data for photos in people for photo in photos])
    firsts = [photos[0] for photos in people]
    clean = mean_embedding(networks, [photo.data for photo in firsts])
    drifts = np.empty((0, len(mean)))
    for spoils, count in ((DAMAGE, DAMAGE_DRIFTS), (SETTING, SETTING_DRIFTS)):
        with ThreadPoolExecutor(2) as pool:
            means = pool.map(
                lambda spoil: mean_embedding(networks, [spoilt(p, spoil) for p in firsts]), spoils
            )
        shifts = unit_rows(np.array(list(means)) - clean)
        shifts -= shifts @ drifts.T @ drifts
        drifts = np.vstack([drifts, np.linalg.svd(shifts, full_matrices=False).Vh[:count]])
    header = "The mean embedding, then the directions of drift. Made by benchmarks/common.py."
    np.savetxt(sys.stdout, [mean, *drifts], "%.5f", header=header)


if __name__ == "__main__":
    datasets.run(main)
