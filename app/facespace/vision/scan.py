"""Run YuNet over a whole picture, at enough sizes to sight faces small and large."""

from collections.abc import Iterator

import cv2
import numpy as np

from facespace.vision.decode import Picture
from facespace.vision.frames import Frame, Pixels
from facespace.vision.networks import Networks, Sighting

TURNS = (1, 1j, -1, -1j)  # the quarter turns, clockwise

_LARGEST_SEEN = 320  # a picture no longer than this holds no face too large for YuNet
_TILE, _OVERLAP = 1024, 128  # bound the memory of a fine scan; the next size sees larger faces


class Scanner:
    def __init__(self, networks: Networks, picture: Picture) -> None:
        self._networks, self._picture = networks, picture
        self._resized: dict[float, Pixels] = {}

    def scan(self, scale: float, turn: complex) -> Iterator[Sighting]:
        """Sight the faces that are turned this way, at `scale` and then at each quarter of it."""
        while True:
            pixels = self._at(scale)
            yield from self._in_tiles(pixels, scale, turn)
            if max(pixels.shape[:2]) <= _LARGEST_SEEN:
                return
            scale /= 4

    def _at(self, scale: float) -> Pixels:
        if scale not in self._resized:
            size = [max(1, round(side * scale)) for side in self._picture.size]
            if finer := [each for each in self._resized if each > scale]:
                source = self._resized[min(finer)]
            else:
                image, decoded = self._picture.decode(scale, to_scan=True)
                factor = int(decoded / scale)
                source = np.asarray(image.reduce(factor) if factor > 1 else image)
            method = cv2.INTER_AREA if source.shape[1] >= 2 * size[0] else cv2.INTER_LINEAR
            resized = cv2.resize(source, size, interpolation=method)
            self._resized[scale] = np.asarray(resized, np.uint8)
        return self._resized[scale]

    def _in_tiles(self, pixels: Pixels, scale: float, turn: complex) -> Iterator[Sighting]:
        height, width = pixels.shape[:2]
        quarters = TURNS.index(turn)
        corner = (0, width, complex(width, height), height * 1j)[quarters]
        turned = np.rot90(pixels, quarters)
        tops, lefts = (range(0, max(1, n - _OVERLAP), _TILE - _OVERLAP) for n in turned.shape[:2])
        for y in tops:
            for x in lefts:
                frame = Frame(corner + turn * complex(x, y), turn).scaled(1 / scale)
                yield from self._networks.sight(turned[y : y + _TILE, x : x + _TILE], frame)
