import base64
import random

import numpy as np
from PIL import Image

from benchmarks.datasets import Photo, encode
from benchmarks.scenes import scenery
from benchmarks.server import eventually

ORL_EYES = (27.0, 52.0, 63.0, 52.0)  # about where most ORL faces have them
# What a camera does to the upright picture before it writes each orientation tag.
STORED_AS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_90,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_270,
}


def clicked(photo):
    return Photo(photo.data, ORL_EYES)


def noise(seed, size=(50, 60)):
    pixels = np.random.default_rng(seed).integers(0, 256, size[::-1], np.uint8)
    return Photo(encode(Image.fromarray(pixels)))


def assert_problem(response, status, code, *phrases):
    problem = response.json()
    assert (response.status_code, problem["status"], problem["code"]) == (status, status, code)
    assert response.headers["content-type"] == "application/problem+json"
    for phrase in phrases:
        assert phrase in problem["detail"]


def contents(gallery):
    """All that the API shows of a gallery."""
    return [gallery.get(path) for path in ("", "/people", "/faces", "/models")]


def person_id(gallery, label):
    return gallery.get("/people", label=label)["items"][0]["id"]


def cleaned(gallery):
    eventually(lambda: gallery.get()["cleanup"] == "idle")


def start_slow_training(gallery):
    """Begin a training that lasts for seconds, and return the model's path."""
    options = {"method": "pca", "crop": [200, 240], "shifts": True, "wait": 0}
    response = gallery.call("POST", "/train", json=options)
    assert (response.status_code, response.json()["status"]) == (202, "training")
    return response.headers["location"].removeprefix(gallery.path)


def clusters(people=4, photos=5, features=30, seed=0):
    rng = np.random.default_rng(seed)
    labels = np.repeat(np.arange(people), photos)
    centres = 4 * rng.normal(size=(people, features))
    return centres[labels] + rng.normal(size=(len(labels), features)), labels


def as_images(samples):
    """Rows of `clusters`, with a multiple of three features, as grey levels three pixels high."""
    return np.clip(128 + 8 * samples, 0, 255).reshape(len(samples), 3, -1)


def pattern(person, photo):
    """A synthetic face: one person's smooth pattern with a little of the photo's own noise."""
    own = np.random.default_rng(person).integers(40, 216, (6, 5)).repeat(4, 0).repeat(4, 1)
    grain = np.random.default_rng([person, photo]).integers(-20, 21, own.shape)
    return Photo(encode(Image.fromarray((own + grain).astype(np.uint8))))


def things_that_are_no_face():
    rng = random.Random(0)
    images = [Image.new("L", (92, 112), grey) for grey in (0, 64, 128, 192, 255)]
    images += [Image.linear_gradient("L"), Image.radial_gradient("L")]
    for scene in scenery():
        images.append(scene)
        for _ in range(15):
            x, y, side = rng.randrange(440), rng.randrange(220), rng.randrange(40, 200)
            images.append(scene.crop((x, y, x + side, y + side)))
    return [noise(0), *(Photo(encode(image, "JPEG")) for image in images)]


def centre(face):
    box = face["box"]
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def from_url(data_url):
    return Photo(base64.b64decode(data_url.partition(",")[2]))


def write_folder(root, people):
    """One sub-folder a person, with their photos as 1.pgm, 2.pgm and so on."""
    for label, photos in people.items():
        (root / label).mkdir(parents=True)
        for number, photo in enumerate(photos, 1):
            (root / label / f"{number}.pgm").write_bytes(photo.data)
    return root
