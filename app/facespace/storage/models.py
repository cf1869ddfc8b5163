"""Models: a spec, and once ready, arrays, a calibration and the faces they were fitted on."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any, Literal

import numpy as np
from sqlalchemy import Integer, String, bindparam, select

from facespace.errors import ConflictError, NotFoundError
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery
from facespace.storage.rows import Cursor, Page, add_row, paged
from facespace.storage.tables import faces, jobs, model_arrays, model_faces, models
from facespace_models.arrays import Numbers

Status = Literal["builtin", "training", "ready", "failed"]

_KEEP_FAILED_SECONDS = 24 * 3600

_MODELS = select(
    models.c.seq,
    models.c.id,
    models.c.created_at,
    models.c.status,
    models.c.spec,
    models.c.fit,
    models.c.error,
    jobs.c.progress,
).outerjoin_from(models, jobs, jobs.c.model_id == models.c.id)
_BY_ID = _MODELS.where(
    models.c.id == bindparam("model"), models.c.gallery_id == bindparam("gallery")
)
# The subquery yields null for a face that was deleted during the fit.
_RECORD_FACE = model_faces.insert().values(
    model_id=bindparam("model", type_=String),
    position=bindparam("place", type_=Integer),
    face_id=select(faces.c.id).where(faces.c.id == bindparam("face")).scalar_subquery(),
)


@dataclass(frozen=True)
class Model:
    seq: int
    id: str
    created_at: float
    status: Status
    spec: Any
    fit: Any
    error: dict[str, Any] | None
    progress: float | None


def get(tx: Transaction, gallery_id: str, model_id: str) -> Model:
    row = tx.execute(_BY_ID, {"gallery": gallery_id, "model": model_id}).first()
    if row is None:
        raise NotFoundError(
            "model_not_found", "This gallery has no model with that id. See its /models."
        )
    return Model(*row)


def ready(tx: Transaction, gallery_id: str, model_id: str) -> Model:
    model = get(tx, gallery_id, model_id)
    if model.status not in ("builtin", "ready"):
        raise ConflictError(
            "model_not_ready", f"This model's status is {model.status}. Use one that is ready."
        )
    return model


def with_status(tx: Transaction, gallery_id: str, status: Status) -> list[Model]:
    query = _MODELS.where(models.c.gallery_id == gallery_id, models.c.status == status)
    return [Model(*row) for row in tx.execute(query.order_by(models.c.seq))]


def active(tx: Transaction, gallery: Gallery) -> Model:
    if gallery.active_model_id is None:
        return with_status(tx, gallery.id, "builtin")[0]
    return get(tx, gallery.id, gallery.active_model_id)


def page(tx: Transaction, gallery_id: str, cursor: Cursor) -> Page[Model]:
    """A failed training is no model: it can be polled by id for a day, but is not listed."""
    query = _MODELS.where(models.c.gallery_id == gallery_id, models.c.status != "failed")
    return paged(tx, query, cursor, lambda row: Model(*row))


def add(tx: Transaction, gallery_id: str, status: Status, spec: dict[str, Any] | None) -> str:
    return add_row(tx, models, gallery_id=gallery_id, status=status, spec=spec)


def complete(
    tx: Transaction,
    model_id: str,
    spec: dict[str, Any],
    fit: dict[str, Any],
    arrays: Mapping[str, Numbers],
    face_ids: Sequence[str],
) -> None:
    ready = {"status": "ready", "spec": spec, "fit": fit}
    tx.execute(models.update().where(models.c.id == model_id), ready)
    for name, array in arrays.items():
        npy = BytesIO()
        np.save(npy, array, allow_pickle=False)
        tx.execute(
            model_arrays.insert(), {"model_id": model_id, "name": name, "npy": npy.getvalue()}
        )
    fitted = [{"model": model_id, "place": i, "face": face} for i, face in enumerate(face_ids)]
    if fitted:
        tx.execute(_RECORD_FACE, fitted)


def fail(tx: Transaction, model_id: str, code: str, detail: str) -> None:
    expired = models.c.created_at < time.time() - _KEEP_FAILED_SECONDS
    tx.execute(models.delete().where(models.c.status == "failed", expired))
    failure = {"status": "failed", "error": {"code": code, "detail": detail}}
    tx.execute(models.update().where(models.c.id == model_id), failure)


def set_error(tx: Transaction, model_id: str, error: dict[str, Any] | None) -> None:
    """For a ready model, this is why it was not activated."""
    tx.execute(models.update().where(models.c.id == model_id), {"error": error})


def array_files(tx: Transaction, model_id: str, prefix: str = "") -> dict[str, bytes]:
    """The arrays whose names begin with `prefix`, in NumPy's file format."""
    query = select(model_arrays.c.name, model_arrays.c.npy).where(
        model_arrays.c.model_id == model_id, model_arrays.c.name.startswith(prefix)
    )
    return dict(tx.execute(query).all())


def arrays(tx: Transaction, model_id: str, prefix: str = "") -> dict[str, Numbers]:
    files = array_files(tx, model_id, prefix)
    return {name: np.load(BytesIO(npy), allow_pickle=False) for name, npy in files.items()}


def fitted_faces(tx: Transaction, model_id: str) -> list[str]:
    query = select(model_faces.c.face_id).where(model_faces.c.model_id == model_id)
    return list(tx.execute(query.order_by(model_faces.c.position)).scalars())


def holding_erased_faces(tx: Transaction, gallery_id: str) -> list[str]:
    erased = select(model_faces.c.model_id).where(model_faces.c.face_id.is_(None))
    query = select(models.c.id).where(models.c.gallery_id == gallery_id, models.c.id.in_(erased))
    return list(tx.execute(query).scalars())


def delete(tx: Transaction, model_id: str) -> None:
    tx.execute(models.delete().where(models.c.id == model_id))
