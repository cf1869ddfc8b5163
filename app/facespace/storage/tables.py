"""The schema. Each change to it needs a migration.

`seq` orders rows for paging and is never reused; `id` is the UUID that the API shows.
"""

from sqlalchemy import (
    JSON,
    BigInteger,
    Column,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    UniqueConstraint,
)
from sqlalchemy.schema import SchemaItem

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)

Id = String(36)
Counter = BigInteger().with_variant(Integer, "sqlite")


def _listed(name: str, *items: SchemaItem) -> Table:
    return Table(
        name,
        metadata,
        Column("seq", Counter, primary_key=True),
        Column("id", Id, nullable=False, unique=True),
        Column("created_at", Double, nullable=False),
        *items,
        sqlite_autoincrement=True,
    )


def _owner(name: str, table: str, *, primary_key: bool = False) -> Column[str]:
    key = ForeignKey(f"{table}.id", ondelete="CASCADE")
    return Column(name, Id, key, nullable=False, primary_key=primary_key)


galleries = _listed(
    "galleries",
    Column("name", String(64), nullable=False, unique=True),
    Column("revision", Counter, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("active_model_id", Id),  # null while the built-in model is active
)

changes = Table(
    "changes",
    metadata,
    _owner("gallery_id", "galleries", primary_key=True),
    Column("revision", Counter, primary_key=True),
    Column("kind", String(32), nullable=False),
    Column("person_ids", JSON, nullable=False),
)

people = _listed(
    "people",
    _owner("gallery_id", "galleries"),
    Column("label", Text, nullable=False),
    Column("label_key", Text, nullable=False),
    Column("metadata", JSON, nullable=False),
    UniqueConstraint("gallery_id", "label_key"),
    Index(None, "gallery_id", "seq"),
)

faces = _listed(
    "faces",
    _owner("gallery_id", "galleries"),
    _owner("person_id", "people"),
    Column("located", String(16), nullable=False),
    Column("digest", String(64), nullable=False),
    Column("flaw", String(16)),  # why embedding models cannot use the face
    Index(None, "gallery_id", "seq"),
    Index(None, "person_id", "seq"),
)

# Apart from `faces`, so that listing and counting do not page through images.
crops = Table(
    "crops",
    metadata,
    _owner("face_id", "faces", primary_key=True),
    Column("landmarks", JSON(none_as_null=True)),
    Column("media_type", String(32), nullable=False),
    Column("image", LargeBinary, nullable=False),
)

features = Table(
    "features",
    metadata,
    _owner("face_id", "faces", primary_key=True),
    Column("extractor", String(128), primary_key=True),
    Column("data", LargeBinary, nullable=False),
)

models = _listed(
    "models",
    _owner("gallery_id", "galleries"),
    Column("status", String(16), nullable=False),
    Column("spec", JSON(none_as_null=True)),  # null for the built-in model
    Column("fit", JSON(none_as_null=True)),  # calibration and measured rates, once ready
    Column("error", JSON(none_as_null=True)),
    Index(None, "gallery_id", "seq"),
)

model_arrays = Table(
    "model_arrays",
    metadata,
    _owner("model_id", "models", primary_key=True),
    Column("name", String(64), primary_key=True),
    Column("npy", LargeBinary, nullable=False),
)

# Deleting a face empties `face_id`, which marks the model as holding an erased face.
model_faces = Table(
    "model_faces",
    metadata,
    _owner("model_id", "models", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("face_id", Id, ForeignKey("faces.id", ondelete="SET NULL")),
    Index(None, "face_id", "model_id"),
)

jobs = _listed(
    "jobs",
    _owner("gallery_id", "galleries"),
    Column("kind", String(16), nullable=False),
    Column("model_id", Id, ForeignKey("models.id", ondelete="CASCADE")),
    Column("options", JSON, nullable=False),
    Column("progress", Double, nullable=False),
    Column("attempts", Integer, nullable=False),
    Column("leased_until", Double),  # null while queued
)

evaluations = _listed(
    "evaluations",
    _owner("gallery_id", "galleries"),
    Column("job_id", Id, ForeignKey("jobs.id", ondelete="SET NULL")),  # null once it has ended
    Column("specs", JSON, nullable=False),
    Column("protocol", JSON, nullable=False),
    Column("outcome", JSON(none_as_null=True)),  # rates and ids; no label and no feature
    Column("error", JSON(none_as_null=True)),
    Index(None, "gallery_id", "seq"),
    Index(None, "job_id"),
)

keys = _listed(
    "keys",
    Column("digest", String(64), nullable=False, unique=True),
    Column("name", Text, nullable=False),
    Column("role", String(16), nullable=False),
    Column("gallery_id", Id, ForeignKey("galleries.id", ondelete="CASCADE")),  # null opens all
)
