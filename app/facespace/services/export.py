"""Write one revision of a gallery as an archive."""

from collections.abc import Iterable, Iterator
from typing import IO
from zipfile import ZipFile

from pydantic import BaseModel

from facespace import __version__
from facespace.services import archives
from facespace.services.archives import FaceRecord, Manifest, ModelRecord, PersonRecord
from facespace.services.context import Context
from facespace.storage import bulk, faces, galleries, models, people
from facespace.storage.database import Transaction
from facespace.storage.galleries import Gallery


def write(context: Context, name: str, file: IO[bytes]) -> None:
    """All of it comes from one snapshot. A file, unlike a client, cannot keep that open."""
    with archives.writing(file) as archive, context.database.read() as tx:
        gallery = galleries.get(tx, name)
        manifest = Manifest(
            written_by=__version__,
            gallery=gallery.name,
            revision=gallery.revision,
            settings=gallery.settings,
            people=people.count(tx, gallery.id),
            faces=faces.count(tx, gallery.id),
            active_model_id=gallery.active_model_id,
            models=list(_models(tx, gallery, archive)),
        )
        archive.writestr(archives.MANIFEST, manifest.model_dump_json())
        everyone = (PersonRecord(**row) for row in bulk.all_people(tx, gallery.id))
        _write_lines(archive, archives.PEOPLE, everyone)
        rows = bulk.all_faces(tx, gallery.id)
        _write_lines(archive, archives.FACES, (FaceRecord(**r, features=f) for r, f in rows))
        for face_id, media_type, image in bulk.all_crops(tx, gallery.id):
            archive.writestr(archives.crop_name(face_id, media_type), image)


def _models(tx: Transaction, gallery: Gallery, archive: ZipFile) -> Iterator[ModelRecord]:
    """A model that still holds a deleted face gives up its spec, if it is active, and no more."""
    stale = models.holding_erased_faces(tx, gallery.id)
    total = faces.count(tx, gallery.id)
    for model in (m for s in ("builtin", "ready") for m in models.with_status(tx, gallery.id, s)):
        if model.id in stale:
            if model.id == gallery.active_model_id:
                yield ModelRecord(
                    id=model.id, created_at=model.created_at, status="training", spec=model.spec
                )
            continue
        record = ModelRecord(**vars(model), faces=models.fitted_faces(tx, model.id))
        if record.fit:
            record.fit["last_seq"] = total - faces.count(tx, gallery.id, record.fit["last_seq"])
        for array, npy in models.array_files(tx, model.id).items():
            archive.writestr(archives.array_name(model.id, array), npy)
            record.arrays.append(array)
        yield record


def _write_lines(archive: ZipFile, name: str, records: Iterable[BaseModel]) -> None:
    with archive.open(name, "w", force_zip64=True) as member:
        for record in records:
            member.write(record.model_dump_json().encode() + b"\n")
