"""Keep a pixel model from taking over everyday photos that embeddings handle far better."""

from typing import Any

from facespace.services.context import Context
from facespace.services.fitting import Fitted, fit_gallery
from facespace.services.specs import BUILT_IN, Fit, Spec
from facespace.storage import faces, galleries, models
from facespace.storage.galleries import Gallery
from facespace_models import FitError

_FAR_WORSE = 0.5  # of the active model's identification rate


def objection(context: Context, gallery: Gallery, fitted: Fitted) -> dict[str, Any] | None:
    """Why the new model should not become active unasked, if there is a reason."""
    rate = fitted.trained.evaluation.identification_rate
    pixels = fitted.spec.pixels
    if not (pixels and pixels.framing == "eyes" and context.networks.get()) or rate is None:
        return None
    with context.database.read() as tx:
        active = models.active(tx, galleries.by_id(tx, gallery.id))
        detected = faces.sizes(tx, gallery.id, pixels.usable._replace(located=("detected",)))
    if Spec.of(active).pixels or not detected:
        return None
    if not Spec.of(active).untrained:
        to_beat = Fit.from_json(active.fit).evaluation.identification_rate
    else:
        to_beat = _built_in_rate(context, gallery)
    if to_beat is None or rate >= _FAR_WORSE * to_beat:
        return None
    return {
        "code": "worse_than_active",
        "detail": f"This pixel model names {rate:.1%} of the gallery's own faces, and the active "
        f"embedding model {to_beat:.1%}. It is stored but not active. To use it all the same, "
        "activate it, or train with activate true.",
        "identification_rate": rate,
        "active_identification_rate": to_beat,
    }


def _built_in_rate(context: Context, gallery: Gallery) -> float | None:
    try:
        fitted = fit_gallery(context, gallery, BUILT_IN, lambda _: None, at_most=True)
    except FitError:
        return None
    return fitted.trained.evaluation.identification_rate
