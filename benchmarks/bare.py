"""The floor under any service: decode, detect once at up to 640 pixels, and embed each face."""

import threading

import cv2
import numpy as np

from benchmarks import datasets
from benchmarks.datasets import Photo
from facespace.services.weights import DETECTOR, EMBEDDER


class Bare(threading.local):
    """It aligns nothing: SFace gets a blank for each face found. Each thread has its own."""

    def __init__(self, threads: int) -> None:
        self._threads, folder = threads, datasets.weights()
        self._yunet = cv2.FaceDetectorYN.create(str(folder / DETECTOR.name), "", (32, 32), 0.7)
        self._sface = cv2.dnn.readNetFromONNX(str(folder / EMBEDDER.name))

    def __call__(self, photo: Photo) -> None:
        cv2.setNumThreads(self._threads)
        image = photo.open()
        size = [round(side * min(1, 640 / max(image.size))) for side in image.size]
        image.draft(None, size)
        self._yunet.setInputSize(size)
        found = self._yunet.detect(cv2.resize(np.asarray(image)[..., ::-1], size))[1]
        for _ in () if found is None else found:
            self._sface.setInput(np.zeros((1, 3, 112, 112), np.float32), "data")
            self._sface.forward()
