"""Fill a gallery from an archive, in one transaction."""

import uuid
from collections.abc import Mapping
from typing import IO

from facespace.errors import ConflictError
from facespace.services import galleries as gallery_service
from facespace.services.archive_reader import ArchiveReader
from facespace.services.context import Context
from facespace.services.traces import erasing
from facespace.storage import bulk, galleries, jobs, people
from facespace.storage.database import Transaction
from facespace.storage.rows import batches


def check_room(context: Context, name: str) -> None:
    """So that a refusal need not wait for the upload."""
    with context.database.read() as tx:
        _require_empty(tx, name)


def restore(context: Context, name: str, file: IO[bytes], *, replace: bool) -> None:
    """The gallery is created if it is new. It keeps its keys."""
    archive = ArchiveReader(file)
    with erasing(context, name) as tx:
        if not replace:
            _require_empty(tx, name)
        gallery = galleries.find(tx, name) or gallery_service.create(tx, name)
        bulk.clear(tx, gallery.id)
        old = sorted(archive.ids)
        # The order of ids decides ties, and whom the threshold samples. New ids keep it.
        new = sorted(str(uuid.uuid4()) for _ in old) if bulk.any_in_use(tx, old) else old
        ids = dict(zip(old, new, strict=True))
        _add_people_and_faces(tx, gallery.id, archive, ids)
        galleries.activate(tx, gallery.id, _add_models(tx, gallery.id, archive, ids))
        settings = archive.manifest.settings.model_dump(exclude_none=True)
        galleries.set_settings(tx, gallery.id, settings)
        galleries.restart_log(tx, gallery.id)
        bulk.analyse(tx)
        context.views.forget(name)  # or the reply would wait for the new gallery to load
    context.faces_to_embed.set()


def _require_empty(tx: Transaction, name: str) -> None:
    if (gallery := galleries.find(tx, name)) and (count := people.count(tx, gallery.id)):
        raise ConflictError(
            "gallery_not_empty",
            f"The gallery {name} is not empty (people: {count:,}). Restore into another, or set "
            "replace to erase what it holds.",
        )


def _add_people_and_faces(
    tx: Transaction, gallery_id: str, archive: ArchiveReader, ids: Mapping[str, str]
) -> None:
    everyone = (
        vars(person)
        | {
            "id": ids[person.id],
            "gallery_id": gallery_id,
            "label_key": people.label_key(person.label),
        }
        for person in archive.people()
    )
    bulk.insert(tx, "people", everyone)
    for batch in batches(archive.faces()):
        rows = [
            face.model_dump()
            | {"id": ids[face.id], "gallery_id": gallery_id, "person_id": ids[face.person_id]}
            | {"face_id": ids[face.id], "image": archive.crop(face)}
            for face in batch
        ]
        bulk.insert(tx, "faces", rows)
        bulk.insert(tx, "crops", rows)
        cached = (
            {"face_id": ids[face.id], "extractor": key, "data": data}
            for face in batch
            for key, data in face.features.items()
        )
        bulk.insert(tx, "features", cached)


def _add_models(
    tx: Transaction, gallery_id: str, archive: ArchiveReader, ids: Mapping[str, str]
) -> str | None:
    """Return the id of the active one, or None for the built-in one."""
    seqs, active = [0, *bulk.face_seqs(tx, gallery_id)], None
    for model in archive.manifest.models:
        model_id = ids[model.id]
        fit = model.fit and {**model.fit, "last_seq": seqs[int(model.fit["last_seq"])]}
        row = vars(model) | {"id": model_id, "gallery_id": gallery_id, "fit": fit}
        bulk.insert(tx, "models", [row])
        for name, npy in archive.arrays(model).items():
            bulk.insert(tx, "model_arrays", [{"model_id": model_id, "name": name, "npy": npy}])
        fitted = (
            {"model_id": model_id, "position": position, "face_id": ids[face_id]}
            for position, face_id in enumerate(model.faces)
        )
        bulk.insert(tx, "model_faces", fitted)
        if model.status == "training":
            jobs.add(tx, gallery_id, "train", model_id, activate=True, at_most=True)
        elif model.id == archive.manifest.active_model_id:
            active = model_id
    return active
