"""Describe, activate and delete models."""

from dataclasses import dataclass

from facespace.errors import ConflictError, weights_unavailable
from facespace.services.context import Context
from facespace.services.specs import Fit, Spec, Strictness, threshold_for
from facespace.storage import faces, galleries, models
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.storage.models import Model
from facespace.storage.rows import Cursor, Page
from facespace.vision.pixels import PixelExtractor


@dataclass(frozen=True)
class ModelReport:
    """A model in the light of the gallery as it is now. Only a ready one has the last four."""

    model: Model
    active: bool
    spec: Spec | None
    fit: Fit | None = None
    threshold: float | None = None
    false_accept_rate: float | None = None
    faces_added: int | None = None


def page(context: Context, name: str, cursor: Cursor) -> Page[ModelReport]:
    with context.database.read() as tx:
        gallery = galleries.get(tx, name)
        found = models.page(tx, gallery.id, cursor)
        return Page(_reports(tx, gallery, found.items), found.next_after)


def get(context: Context, name: str, model_id: str) -> ModelReport:
    with context.database.read() as tx:
        gallery = galleries.get(tx, name)
        return _reports(tx, gallery, [models.get(tx, gallery.id, model_id)])[0]


def activate(context: Context, name: str, model_id: str) -> ModelReport:
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        model = models.get(tx, gallery.id, model_id)
        if model.status == "builtin":
            raise weights_unavailable("The built-in model", "Activate a trained model.")
        if model.status != "ready":
            raise ConflictError(
                "model_not_ready", f"This model's status is {model.status}. Activate a ready one."
            )
        if gallery.active_model_id != model.id:
            galleries.activate(tx, gallery.id, model.id)
        return _reports(tx, galleries.get(tx, name), [model])[0]


def delete(context: Context, name: str, model_id: str) -> None:
    """Delete a model or cancel its training. The active one gives way to the built-in one."""
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        if models.get(tx, gallery.id, model_id).status == "builtin":
            raise ConflictError(
                "model_is_builtin", "The built-in model stays. Only trained ones can be deleted."
            )
        if gallery.active_model_id == model_id:
            galleries.activate(tx, gallery.id, None)
        drop(tx, gallery.id, [model_id])
    context.database.scrub()
    context.views.refresh(name)


def drop(tx: Transaction, gallery_id: str, model_ids: list[str]) -> None:
    """Delete inactive models, and the cached features that only they used."""
    for model_id in model_ids:
        models.delete(tx, model_id)
    remaining = models.with_status(tx, gallery_id, "ready")
    in_use = {Spec.from_json(model.spec).extractor.key for model in remaining}
    faces.drop_features(tx, gallery_id, keep={PixelExtractor().key, *in_use})
    galleries.log(tx, gallery_id, "delete_model")


def _reports(tx: Transaction, gallery: Gallery, found: list[Model]) -> list[ModelReport]:
    sizes = faces.sizes_by_framing(tx, gallery.id) if any(model.fit for model in found) else {}

    def report(model: Model) -> ModelReport:
        if model.status == "builtin":
            return ModelReport(model, gallery.active_model_id is None, None)
        spec = Spec.from_json(model.spec)
        if model.fit is None:
            return ModelReport(model, False, spec)
        fit = Fit.from_json(model.fit)
        usable = sizes.get(str(spec.framing), [])
        return ModelReport(
            model,
            gallery.active_model_id == model.id,
            spec,
            fit,
            threshold_for(Strictness(), spec, fit, gallery, len(usable), sum(usable)),
            spec.rate(gallery) if spec.strictness.threshold is None else None,
            faces.count(tx, gallery.id, after_seq=fit.last_seq),
        )

    return [report(model) for model in found]
