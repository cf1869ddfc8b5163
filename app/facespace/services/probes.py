"""A face from a request, as each kind of model sees it."""

from facespace.errors import InvalidError
from facespace.services.specs import Spec
from facespace.vision.embed import Embedding, Flaw, embed
from facespace.vision.locate import LocatedFace
from facespace.vision.networks import Networks
from facespace_models.arrays import Numbers


class Probe:
    """A face of which only the embedding is known."""

    def __init__(self, embedding: Embedding | None) -> None:
        self.embedding = embedding

    def embed(self, networks: Networks) -> Embedding:
        assert self.embedding is not None
        return self.embedding

    def flaw(self, spec: Spec) -> Flaw | None:
        """The quality check applies to embeddings alone."""
        return self.embedding.flaw if self.embedding and not spec.pixels else None

    @property
    def tightness(self) -> float:
        return self.embedding.tightness if self.embedding else 0

    def fits(self, spec: Spec) -> bool:
        return spec.pixels is None and self.embedding is not None

    def features(self, spec: Spec) -> Numbers:
        if spec.pixels:
            raise InvalidError(
                "invalid_request", "The active model compares pixels. Send an image instead."
            )
        assert self.embedding is not None
        return self.embedding.vector


class FaceProbe(Probe):
    """Call `embed` before an embedding model sees it, and with no lock held, since it is slow."""

    def __init__(self, face: LocatedFace, embedding: Embedding | None = None) -> None:
        super().__init__(embedding)
        self.face = face

    def embed(self, networks: Networks) -> Embedding:
        if self.embedding is None:
            self.embedding = embed(networks, self.face.crop, too_small=self.face.too_small)
        return self.embedding

    def fits(self, spec: Spec) -> bool:
        if spec.pixels is None:
            return super().fits(spec)
        return spec.pixels.framing == self.face.crop.framing

    def features(self, spec: Spec) -> Numbers:
        if spec.pixels is None:
            return super().features(spec)
        if not self.fits(spec):
            raise InvalidError(
                "framing_mismatch",
                f"The active model's faces came with {spec.pixels.framing} and this one did not, "
                f"so their pixels do not line up. Send it with {spec.pixels.framing}.",
            )
        return spec.pixels.extractor.extract(self.face.crop)
