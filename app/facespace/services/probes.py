"""A face from a request, as each kind of model sees it."""

from facespace.errors import InvalidError
from facespace.services.specs import Spec
from facespace.vision.embed import Embedding, Flaw, embed
from facespace.vision.locate import LocatedFace
from facespace.vision.networks import Networks
from facespace_models.arrays import Numbers


class Probe:
    """Call `embed` before an embedding model sees it, and with no lock held, since it is slow."""

    def __init__(self, face: LocatedFace) -> None:
        self.face = face
        self.embedding: Embedding | None = None

    def embed(self, networks: Networks) -> None:
        if self.embedding is None:
            self.embedding = embed(networks, self.face.crop, too_small=self.face.too_small)

    def flaw(self, spec: Spec) -> Flaw | None:
        """The quality check applies to embeddings alone."""
        return self.embedding.flaw if self.embedding and not spec.pixels else None

    @property
    def tightness(self) -> float:
        return self.embedding.tightness if self.embedding else 0

    def fits(self, spec: Spec) -> bool:
        if spec.pixels is None:
            return self.embedding is not None
        return spec.pixels.framing == self.face.crop.framing

    def features(self, spec: Spec) -> Numbers:
        if spec.pixels is None:
            assert self.embedding is not None
            return self.embedding.vector
        if not self.fits(spec):
            raise InvalidError(
                "framing_mismatch",
                f"The active model's faces came with {spec.pixels.framing} and this one did not, "
                f"so their pixels do not line up. Send it with {spec.pixels.framing}.",
            )
        return spec.pixels.extractor.extract(self.face.crop)
