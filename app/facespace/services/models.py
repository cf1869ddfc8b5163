"""Describe, activate and delete models."""

from dataclasses import dataclass, replace

from facespace.errors import ConflictError
from facespace.services.context import Context
from facespace.services.specs import BUILT_IN, Auto, Fit, Spec, Strictness, request_from_json
from facespace.services.traces import erasing
from facespace.storage import faces, feature_cache, galleries, models
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.storage.models import Model
from facespace.storage.rows import Cursor, Page


@dataclass(frozen=True)
class ModelReport:
    """A model in the light of the gallery as it is now. It is `usable` unless it lacks weights."""

    model: Model
    active: bool
    usable: bool
    spec: Spec | Auto
    fit: Fit | None = None
    threshold: float | None = None
    false_accept_rate: float | None = None
    faces_added: int | None = None


def page(context: Context, name: str, cursor: Cursor) -> Page[ModelReport]:
    with context.database.read() as tx:
        gallery = galleries.get(tx, name)
        found = models.page(tx, gallery.id, cursor)
        reports = [_report(context, tx, gallery, model) for model in found.items]
    return Page([_completed(context, name, report) for report in reports], found.next_after)


def get(context: Context, name: str, model_id: str) -> ModelReport:
    with context.database.read() as tx:
        gallery = galleries.get(tx, name)
        report = _report(context, tx, gallery, models.get(tx, gallery.id, model_id))
    return _completed(context, name, report)


def activate(context: Context, name: str, model_id: str) -> ModelReport:
    with context.database.write() as tx:
        gallery = galleries.get(tx, name)
        model = models.ready(tx, gallery.id, model_id)
        if Spec.of(model).pixels is None:
            context.networks.require("This model", "Without them, activate a model of pixels.")
        wanted = None if model.status == "builtin" else model.id
        if gallery.active_model_id != wanted:
            galleries.activate(tx, gallery.id, wanted)
            models.set_error(tx, model.id, None)
    return get(context, name, model_id)


def delete(context: Context, name: str, model_id: str) -> None:
    """Delete a model or cancel its training. The active one gives way to the built-in one."""
    with erasing(context, name) as tx:
        gallery = galleries.get(tx, name)
        if models.get(tx, gallery.id, model_id).status == "builtin":
            raise ConflictError(
                "model_is_builtin", "The built-in model stays. Only trained ones can be deleted."
            )
        if gallery.active_model_id == model_id:
            galleries.activate(tx, gallery.id, None)
        drop(tx, gallery.id, [model_id])


def drop(tx: Transaction, gallery_id: str, model_ids: list[str]) -> None:
    """Delete inactive models, and the cached features that only they used."""
    for model_id in model_ids:
        models.delete(tx, model_id)
    remaining = models.with_status(tx, gallery_id, "ready")
    in_use = {Spec.of(model).usable.key for model in remaining}
    feature_cache.drop_features(tx, gallery_id, keep={BUILT_IN.usable.key, *in_use})
    galleries.log(tx, gallery_id, "delete_model")


def _report(context: Context, tx: Transaction, gallery: Gallery, model: Model) -> ModelReport:
    spec = BUILT_IN if model.spec is None else request_from_json(model.spec)
    if isinstance(spec, Auto):
        return ModelReport(model, False, True, spec)
    active = gallery.active_model_id == (None if model.status == "builtin" else model.id)
    usable = spec.pixels is not None or context.networks.get() is not None
    if model.status in ("training", "failed"):
        return ModelReport(model, active, usable, spec)
    fit = Fit.from_json(model.fit) if model.fit else None
    threshold = None
    if fit and not spec.untrained:
        sizes, evidence = faces.sizes(tx, gallery.id, spec.usable), fit.calibration
        threshold = spec.threshold(
            Strictness(), gallery, lambda rate: evidence.threshold(rate, len(sizes), sum(sizes))
        )
    rate = spec.rate(gallery) if spec.strictness.threshold is None else None
    added = faces.count(tx, gallery.id, after_seq=fit.last_seq) if fit else None
    return ModelReport(model, active, usable, spec, fit, threshold, rate, added)


def _completed(context: Context, name: str, report: ModelReport) -> ModelReport:
    """Untrained embeddings take their threshold from the view, which has its own transaction."""
    if report.threshold is None and report.active and report.usable:
        with context.views.open(name) as view:
            if view.model_id == report.model.id:
                return replace(report, threshold=view.threshold(Strictness()))
    return report
