"""Find the faces in a picture.

YuNet knows upright faces of about 12 to 300 pixels. So it scans the picture at a few sizes for
anything like a face, and then looks at each sighting again, alone, upright and at one size. That
second look rejects false sightings, and gives the same landmarks at any scale or turn.
"""

import cmath
import math
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from facespace.errors import TooLargeError
from facespace.vision import tilt
from facespace.vision.decode import Picture
from facespace.vision.frames import TEMPLATE, Frame
from facespace.vision.networks import Networks, Sighting

SMALLEST_SHARE = 1 / 50  # of the picture's long side, unless a size is asked for

_TURNS = (1, 1j, -1, -1j)
_LEANS = (cmath.rect(1, math.radians(35)), cmath.rect(1, math.radians(-35)))
_NOTHING_THERE = 0.4
_SMALLEST_SEEN = 12.8  # a face's width in the finest scan
_LARGEST_SEEN = 320
_TILE, _OVERLAP = 1024, 128  # bound the memory of a fine scan; the next scan sees larger faces
_SIDEWAYS_SCAN = 256
_LOOK, _FACE_IN_LOOK = 128, 88
_MAX_LOOKS = 3
_SURELY_UPRIGHT = 0.92  # an upside-down face can score 0.91
_LOST_TO_TILT, _SCORE_NOISE = 0.1, 0.01
_SLIGHT_TILT = math.radians(14)
_SIGHTINGS_A_FACE = 4


@dataclass(frozen=True)
class Finder:
    """Finds faces in one picture. A face must score at least `min_score` at its closest look."""

    networks: Networks
    picture: Picture
    min_score: float = 0.7

    def search(self, min_width: float | None, limit: int) -> list[Sighting]:
        """The faces, from as few pixels as will do. `sharpen` those that are of interest."""
        width, height = self.picture.size
        long_side = max(width, height)
        smallest = min(min_width or long_side * SMALLEST_SHARE, long_side / 10)
        scale = min(1, _SMALLEST_SEEN / smallest)
        faces = self._add([], self._scan(scale, 1), limit)
        if not faces:
            small = min(scale, max(_SIDEWAYS_SCAN / long_side, 0.4 * scale))
            faces = self._add([], self._last_resorts(small), limit)
        turns = Counter(_nearest_quarter(face.turn) for face in faces)
        if faces and (turn := turns.most_common(1)[0][0]) != 1:
            # The camera lies on its side, and an upright scan misses some of the faces.
            faces = self._add(faces, self._scan(scale, turn), limit)
        # A box is an estimate, so a face of just the width asked for must not fall short.
        return [face for face in faces if face.width >= 0.8 * (min_width or 0)]

    def confirm(self, guess: Sighting, *, any_way_up: bool = True) -> Sighting | None:
        """The face at a guessed place."""
        best = self._levelled(guess)
        for turn in _LEANS + _TURNS[1:] if any_way_up else _LEANS:
            score = best.score if best else 0
            if score >= _SURELY_UPRIGHT or (not any_way_up and score < _NOTHING_THERE):
                break
            other = self._look(guess, guess.turn * turn)
            if other and other.score > score - _LOST_TO_TILT:
                other = self._levelled(other)
                if other and other.score > score:
                    best = other
        return best if best and best.score >= self.min_score else None

    def sharpen(self, face: Sighting) -> Sighting | None:
        """Look again, if a reduced decode has hidden detail that the embedding needs."""
        before = self.picture.decode(0)[1]
        step = Frame.through(TEMPLATE, face.landmarks).step
        if min(1, 1 / abs(step)) <= before:
            return face
        self.picture.decode(1 / abs(step))
        return self.confirm(face, any_way_up=False)

    def _scan(self, scale: float, turn: complex) -> Iterator[Sighting]:
        pixels = np.asarray(self.picture.decode(scale)[0])
        while True:
            size = [max(1, round(side * scale)) for side in self.picture.size]
            pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)
            yield from self._sight_in_tiles(pixels, scale, turn)
            if max(size) <= _LARGEST_SEEN:
                return
            scale /= 4

    def _sight_in_tiles(
        self, pixels: NDArray[np.uint8], scale: float, turn: complex
    ) -> Iterator[Sighting]:
        height, width = pixels.shape[:2]
        quarters = _TURNS.index(turn)
        corner = (0, width, complex(width, height), height * 1j)[quarters]
        turned = np.rot90(pixels, quarters)
        tops, lefts = (range(0, max(1, n - _OVERLAP), _TILE - _OVERLAP) for n in turned.shape[:2])
        for y in tops:
            for x in lefts:
                frame = Frame(corner + turn * complex(x, y), turn).scaled(1 / scale)
                yield from self.networks.sight(turned[y : y + _TILE, x : x + _TILE], frame)

    def _last_resorts(self, scale: float) -> Iterator[Sighting]:
        """Small scans each other way up, and the guess that the picture is all face."""
        for turn in _TURNS[1:]:
            yield from self._scan(scale, turn)
        yield all_face(self.picture.size)

    def _add(
        self, found: list[Sighting], guesses: Iterable[Sighting], limit: int
    ) -> list[Sighting]:
        faces, settled = list(found), False
        likeliest = sorted(guesses, key=lambda guess: -guess.score)[: _SIGHTINGS_A_FACE * limit]
        for guess in likeliest:
            if _among(guess, faces):
                continue
            # One face that is clearly this way up settles which way up the picture is.
            face = self.confirm(guess, any_way_up=not settled)
            if face is None or _among(face, faces):
                continue
            settled |= face.score >= _SURELY_UPRIGHT and _nearest_quarter(face.turn) == guess.turn
            faces.append(face)
            if len(faces) > limit:
                raise TooLargeError(
                    "too_many_faces",
                    f"The image shows more than {limit} faces. Send part of it, or raise "
                    "min_face_size.",
                )
        return faces

    def _levelled(self, guess: Sighting) -> Sighting | None:
        """Look until the face was seen level and at about the right size."""
        best = None
        for _ in range(_MAX_LOOKS):
            angle = self._tilt(guess)
            seen = self._look(guess, guess.turn * cmath.rect(1, angle))
            if abs(angle) > _SLIGHT_TILT:  # a hand or a profile can mislead the measure
                plain = best or self._look(guess, guess.turn)
                if plain and (seen is None or seen.score < plain.score - _SCORE_NOISE):
                    return plain
            if seen is None:
                break
            best = seen
            if abs(angle) <= _SLIGHT_TILT and abs(seen.extent / guess.extent - 1) < 0.2:
                break
            guess = seen
        return best

    def _tilt(self, face: Sighting) -> float:
        step = face.turn * min(face.width, 0.76 * face.extent) / tilt.FACE_WIDTH
        view = self._view(Frame.around(complex(face.landmarks.mean()), step, tilt.SIDE), tilt.SIDE)
        return tilt.tilt(view)

    def _look(self, guess: Sighting, turn: complex) -> Sighting | None:
        frame = Frame.around(guess.centre, turn * guess.extent / _FACE_IN_LOOK, _LOOK)
        seen = self.networks.sight(self._view(frame, _LOOK), frame)
        there = [face for face in seen if abs(face.centre - guess.centre) < 0.35 * guess.extent]
        return max(there, key=lambda face: face.score, default=None)

    def _view(self, frame: Frame, side: int) -> NDArray[np.uint8]:
        image, scale = self.picture.decode(0)
        return frame.scaled(scale).sample(image, side)


def all_face(size: tuple[int, int]) -> Sighting:
    """The guess that an image of this size is one upright face."""
    centre = complex(*size) / 2
    landmarks = Frame.around(centre, max(size) / 112, 112).to_image(TEMPLATE)
    return Sighting(centre, 2 * centre, 1, landmarks, 0)


def _nearest_quarter(turn: complex) -> complex:
    return _TURNS[round(cmath.phase(turn) / (math.pi / 2)) % 4]


def _among(face: Sighting, others: list[Sighting]) -> bool:
    return any(abs(face.centre - o.centre) < 0.4 * max(face.width, o.width) for o in others)
