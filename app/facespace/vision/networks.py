"""YuNet and SFace on OpenCV's DNN module."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facespace.vision.frames import Frame, Pixels, Points

_MIN_SCORE = 0.2  # low, since each sighting gets a closer look
_MAX_OVERLAP = 0.3
_MAX_SIGHTINGS = 5000


@dataclass(frozen=True, eq=False)
class Sighting:
    """What YuNet takes for a face.

    `size` holds the width and the height of the upright face, and `turn` is the unit vector
    along its width. `landmarks` are in the order of `TEMPLATE`.
    """

    centre: complex
    size: complex
    turn: complex
    landmarks: Points
    score: float

    @property
    def width(self) -> float:
        return self.size.real

    @property
    def area(self) -> float:
        return self.size.real * self.size.imag

    @property
    def extent(self) -> float:
        return max(self.size.real, self.size.imag)


class _Pair:
    def __init__(self, detector: bytes, embedder: bytes) -> None:
        weights, no_config = np.frombuffer(detector, np.uint8), np.empty(0, np.uint8)
        self.yunet = cv2.FaceDetectorYN.create(
            "onnx", weights, no_config, (32, 32), _MIN_SCORE, _MAX_OVERLAP, _MAX_SIGHTINGS
        )
        # FaceRecognizerSF cannot run this file, whose graph lists stale inputs.
        self.sface = cv2.dnn.readNetFromONNX(np.frombuffer(embedder, np.uint8))


class Networks:
    """Safe to share. OpenCV's objects hold state, so each call borrows a pair, one a core."""

    def __init__(self, detector: bytes, embedder: bytes, threads: int = 1) -> None:
        self._weights = detector, embedder
        self._idle = [_Pair(detector, embedder)]
        self._cores = threading.Semaphore(threads)

    def sight(self, pixels: Pixels, frame: Frame) -> list[Sighting]:
        """Run YuNet on a grey or RGB view, and answer in the coordinates of the frame's image."""
        bgr = cv2.cvtColor(pixels, cv2.COLOR_GRAY2BGR if pixels.ndim == 2 else cv2.COLOR_RGB2BGR)
        with self._pair() as pair:
            pair.yunet.setInputSize((pixels.shape[1], pixels.shape[0]))
            rows = pair.yunet.detect(bgr)[1]
        if rows is None:
            return []
        # A row is the box's corner and size, five landmarks, and the score.
        points = np.ascontiguousarray(rows[:, :14], np.float64).view(np.complex128)
        centres = frame.to_image(points[:, 0] + points[:, 1] / 2).tolist()
        sizes = (points[:, 1] * abs(frame.step)).tolist()
        turn = frame.step / abs(frame.step)
        return [
            Sighting(centre, size, turn, landmarks, score)
            for centre, size, landmarks, score in zip(
                centres, sizes, frame.to_image(points[:, 2:]), rows[:, 14].tolist(), strict=True
            )
            if min(size.real, size.imag) > 0
        ]

    def embed(self, rgb: Pixels) -> NDArray[np.float32]:
        """Map a face of 112 by 112 pixels, aligned on `TEMPLATE`, to 128 numbers."""
        planes = np.ascontiguousarray(rgb.transpose(2, 0, 1)[None], np.float32)
        with self._pair() as pair:
            pair.sface.setInput(planes, "data")
            return np.array(pair.sface.forward()[0], np.float32)

    @contextmanager
    def _pair(self) -> Iterator[_Pair]:
        with self._cores:
            try:
                pair = self._idle.pop()
            except IndexError:
                pair = _Pair(*self._weights)
            yield pair
            self._idle.append(pair)
