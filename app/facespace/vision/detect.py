"""Find the faces in a picture.

YuNet knows upright faces of about 12 to 300 pixels. So it scans the picture at a few sizes for
anything like a face, and then looks at each sighting again, alone, upright and at one size. That
second look rejects false sightings, and gives the same landmarks at any scale or turn.
"""

import cmath
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from facespace.errors import TooLargeError
from facespace.vision import tilt
from facespace.vision.decode import Picture
from facespace.vision.frames import TEMPLATE, TEMPLATE_SIDE, Frame, Pixels
from facespace.vision.networks import Networks, Sighting
from facespace.vision.scan import TURNS, Scanner

_SMALLEST_SHARE = 1 / 50  # of the picture's long side, unless a size is asked for
_SMALLEST_SEEN = 12.8  # a face's width in the finest scan
_SIDEWAYS_SCAN = 256  # the long side of the scans for a turned picture
_LONGEST_FACE = 1.7  # against its width
_LOOK, _FACE_IN_LOOK = 128, 88
_MIRRORED = [1, 0, 2, 4, 3]  # the landmarks, left for right
_MAX_LOOKS = 3
_SIGHTINGS_A_FACE = 4
_CROWD, _CROWD_SAMPLE = 8, 30
_LEANS = (cmath.rect(1, math.radians(35)), cmath.rect(1, math.radians(-35)))
_SLIGHT_TILT = math.radians(14)
# YuNet's scores at a look. An upside-down face can reach 0.91, and one tilted by 45 degrees 0.9.
_SURELY_UPRIGHT, _NOTHING_THERE = 0.92, 0.4
_LOST_TO_TILT, _SCORE_NOISE = 0.1, 0.01


@dataclass(frozen=True)
class Finder:
    """Finds faces in one picture. A face must score at least `min_score` at its closest look.

    A sighting gets no look if a clear face that was already found `outranks` it.
    """

    networks: Networks
    picture: Picture
    min_score: float = 0.8
    outranks: Callable[[Sighting, Sighting], bool] = lambda face, guess: False

    def search(self, min_width: float | None, limit: int) -> list[Sighting]:
        """The faces, from as few pixels as will do. `sharpen` those that are of interest."""
        width, height = self.picture.size
        long_side = max(width, height)
        smallest = min(min_width or long_side * _SMALLEST_SHARE, long_side / 10)
        scale = min(1, _SMALLEST_SEEN / smallest)
        scanner = Scanner(self.networks, self.picture)
        faces = self._add([], scanner.scan(scale, 1), limit)
        if not faces:
            small = min(scale, max(_SIDEWAYS_SCAN / long_side, 0.4 * scale))
            faces = self._add([], self._last_resorts(scanner, small), limit)
        turns = Counter(_nearest_quarter(face.turn) for face in faces)
        if faces and (turn := turns.most_common(1)[0][0]) != 1:
            # The camera lies on its side, and an upright scan misses some of the faces.
            faces = self._add(faces, scanner.scan(scale, turn), limit)
        # A box is an estimate, so a face of just the width asked for must not fall short.
        return [face for face in faces if face.width >= 0.8 * (min_width or 0)]

    def confirm(self, guess: Sighting, *, any_way_up: bool = True) -> Sighting | None:
        """The face at a guessed place."""
        best = self._levelled(guess)
        if best and best.score >= _NOTHING_THERE:
            best = self._best_turn(best, guess, _LEANS)
        if any_way_up and (turned := self._best_turn(best, guess, TURNS[1:])) is not best:
            best = turned and self._best_turn(turned, turned, _LEANS)
        return best if best and best.score >= self.min_score else None

    def sharpen(self, face: Sighting) -> Sighting | None:
        """Settle the landmarks, with as much of the picture's detail as the embedding needs."""
        needed = min(1, 1 / abs(Frame.through(TEMPLATE, face.landmarks).step))
        if needed > self.picture.decode(0)[1]:
            self.picture.decode(needed)
            if (closer := self.confirm(face, any_way_up=False)) is None:
                return None
            face = closer
        # YuNet errs differently on a mirror image, so the mean of both is nearer the truth.
        frame = _look_frame(face, face.turn)
        for seen in self.networks.sight(self._view(frame, _LOOK)[:, ::-1], Frame(0, 1)):
            if abs(seen.centre - _LOOK * (0.5 + 0.5j)) < 0.2 * _FACE_IN_LOOK:
                mirrored = frame.to_image(_LOOK - seen.landmarks[_MIRRORED].conj())
                return replace(face, landmarks=(face.landmarks + mirrored) / 2)
        return face

    def _last_resorts(self, scanner: Scanner, scale: float) -> Iterator[Sighting]:
        """Small scans each other way up, and the guess that the picture is all face."""
        for turn in TURNS[1:]:
            yield from scanner.scan(scale, turn)
        if max(self.picture.size) < _LONGEST_FACE * min(self.picture.size):
            yield all_face(self.picture.size)

    def _add(
        self, found: list[Sighting], guesses: Iterable[Sighting], limit: int
    ) -> list[Sighting]:
        faces, settled = list(found), False
        likeliest = sorted(guesses, key=lambda guess: -guess.score)[: _SIGHTINGS_A_FACE * limit]
        for place, guess in enumerate(likeliest):
            if not self._wanted(guess, faces):
                continue
            # One face that is clearly this way up settles which way up the picture is.
            face = self.confirm(guess, any_way_up=not settled)
            if face is None or _among(face, faces):
                continue
            settled |= face.score >= _SURELY_UPRIGHT and _nearest_quarter(face.turn) == guess.turn
            faces.append(face)
            more = 0
            if len(faces) == _CROWD and len(faces) + len(rest := likeliest[place + 1 :]) > limit:
                more = self._at_least(rest, faces)
            if len(faces) + more > limit:
                raise TooLargeError(
                    "too_many_faces",
                    f"The image shows more than {limit} faces. Send part of it, or raise "
                    "min_face_size.",
                )
        return faces

    def _wanted(self, guess: Sighting, faces: list[Sighting]) -> bool:
        clear = (face for face in faces if face.score >= _SURELY_UPRIGHT)
        return not _among(guess, faces) and not any(self.outranks(face, guess) for face in clear)

    def _at_least(self, guesses: list[Sighting], faces: list[Sighting]) -> int:
        """How many more faces these hold, from a sample. To look at them all takes seconds.

        They come in the order of their scores, so an even sample is off by about one step.
        """
        apart: list[Sighting] = []
        for guess in guesses:
            if self._wanted(guess, faces) and not _among(guess, apart):
                apart.append(guess)
        step = max(len(apart) // _CROWD_SAMPLE, 1)
        sample = apart[step - 1 :: step]
        return step * sum(bool(self.confirm(guess, any_way_up=False)) for guess in sample) - step

    def _best_turn(
        self, best: Sighting | None, guess: Sighting, turns: Iterable[complex]
    ) -> Sighting | None:
        """Try the guess turned in these ways, until the face is surely upright."""
        for turn in turns:
            score = best.score if best else 0
            if score >= _SURELY_UPRIGHT:
                break
            other = self._look(guess, guess.turn * turn)
            if other and other.score > max(score - _LOST_TO_TILT, _NOTHING_THERE):
                other = self._levelled(other)
                if other and other.score > score:
                    best = other
        return best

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
        frame = _look_frame(guess, turn)
        seen = self.networks.sight(self._view(frame, _LOOK), frame)
        there = [face for face in seen if abs(face.centre - guess.centre) < 0.35 * guess.extent]
        return max(there, key=lambda face: face.score, default=None)

    def _view(self, frame: Frame, side: int) -> Pixels:
        image, scale = self.picture.decode(0)
        return frame.scaled(scale).glance(image, side)


def all_face(size: tuple[int, int]) -> Sighting:
    """The guess that an image of this size is one upright face."""
    centre = complex(*size) / 2
    landmarks = Frame.around(centre, max(size) / TEMPLATE_SIDE, TEMPLATE_SIDE).to_image(TEMPLATE)
    return Sighting(centre, 2 * centre, 1, landmarks, 0)


def _look_frame(face: Sighting, turn: complex) -> Frame:
    return Frame.around(face.centre, turn * face.extent / _FACE_IN_LOOK, _LOOK)


def _nearest_quarter(turn: complex) -> complex:
    return TURNS[round(cmath.phase(turn) / (math.pi / 2)) % 4]


def _among(face: Sighting, others: list[Sighting]) -> bool:
    return any(abs(face.centre - o.centre) < 0.4 * max(face.width, o.width) for o in others)
