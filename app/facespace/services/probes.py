"""A face from a request, as each kind of model sees it."""

from facespace.errors import InvalidError
from facespace.services.context import Context
from facespace.services.specs import Spec
from facespace.vision.embed import Embedding, Flaw, embed
from facespace.vision.locate import MIN_FACE_WIDTH, LocatedFace
from facespace.vision.networks import Networks
from facespace_models.arrays import Numbers

FLAWS: dict[Flaw, str] = {
    "too_small": f"it is under {MIN_FACE_WIDTH} pixels wide",
    "blurred": "it is blurred, or was enlarged from too few pixels",
    "indistinct": "it is too pixelated, dark, noisy or covered",
    "no_face": "no face was found in the image",
}


def require_networks(context: Context, gallery_name: str, spec: Spec) -> Networks:
    need = "This gallery has no trained model yet, and the built-in one"
    return context.networks.require(
        need if spec.method is None else "The active model",
        "Without them, enrol faces with eyes or cropped=true, then POST "
        f"/v1/galleries/{gallery_name}/train.",
    )


class Probe:
    """The embedding is computed once. Ask for it before taking a lock, since it is slow."""

    def __init__(self, context: Context, gallery_name: str, face: LocatedFace) -> None:
        self.face = face
        self._context, self._gallery_name = context, gallery_name
        self._embedding: Embedding | None = None

    def embedding(self, spec: Spec) -> Embedding:
        if self._embedding is None:
            networks = require_networks(self._context, self._gallery_name, spec)
            self._embedding = embed(networks, self.face.crop, too_small=self.face.too_small)
        return self._embedding

    def flaw(self, spec: Spec) -> Flaw | None:
        """The quality check applies to embeddings alone."""
        return None if spec.pixels else self.embedding(spec).flaw

    def fits(self, spec: Spec) -> bool:
        return spec.pixels is None or spec.pixels.framing == self.face.crop.framing

    def features(self, spec: Spec) -> Numbers:
        if spec.pixels is None:
            return self.embedding(spec).vector
        if not self.fits(spec):
            raise InvalidError(
                "framing_mismatch",
                f"The active model's faces came with {spec.pixels.framing} and this one did not, "
                f"so their pixels do not line up. Send it with {spec.pixels.framing}.",
            )
        return spec.pixels.extractor.extract(self.face.crop)
