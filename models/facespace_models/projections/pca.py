"""Principal component analysis."""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from facespace_models.arrays import Floats, Integers
from facespace_models.projections.linalg import Spectrum
from facespace_models.projections.linear import LinearMethod
from facespace_models.projections.principal import Principal
from facespace_models.samples import Samples


@dataclass(frozen=True)
class Pca(Principal, LinearMethod):
    """Eigenfaces: the directions in which the faces vary most. It does not use the labels."""

    name: ClassVar[str] = "pca"
    variants = ({"whiten": True},)
    whiten: bool = field(
        default=False, metadata={"description": "Scale every component to unit variance."}
    )

    def _basis(self, samples: Samples, people: Integers) -> Floats:
        spectrum = Spectrum(samples, self.count)
        variances = spectrum.singular_values**2 / (len(samples) - 1)
        kept = self._kept(variances)
        axes = spectrum.axes(kept)
        return axes / np.sqrt(variances[:kept]) if self.whiten else axes
