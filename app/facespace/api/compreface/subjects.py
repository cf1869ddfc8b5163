"""Subjects, which are the gallery's people."""

from anyio import to_thread
from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from facespace.api.bodies import json_fields
from facespace.api.compreface.access import GalleryOfKey
from facespace.api.compreface.errors import Code, RefusalError
from facespace.api.compreface.fields import Fields, parsed, query
from facespace.api.dependencies import Service
from facespace.errors import ConflictError
from facespace.services import erase, people
from facespace.services.people import Who

router = APIRouter(prefix="/recognition/subjects")


class NewName(Fields):
    subject: str = Field(max_length=50)


class Subject(BaseModel):
    subject: str


class Subjects(BaseModel):
    subjects: list[str]


class Updated(BaseModel):
    updated: bool


class Deleted(BaseModel):
    deleted: int


@router.get("")
def list_subjects(context: Service, gallery: GalleryOfKey) -> Subjects:
    return Subjects(subjects=people.labels(context, gallery))


@router.post("", status_code=201)
async def add_subject(request: Request, context: Service, gallery: GalleryOfKey) -> Subject:
    person = await to_thread.run_sync(people.add, context, gallery, await _new_name(request))
    return Subject(subject=person.label)


@router.delete("")
def delete_subjects(request: Request, context: Service, gallery: GalleryOfKey) -> Deleted:
    # The SDKs do not escape a name, so deleting "#1" arrives as /subjects/.
    if not request.scope["raw_path"].endswith(b"/subjects") or "subject" in query(request):
        raise RefusalError(
            Code.NO_PATH_VARIABLE,
            "To delete one subject, end the path with its escaped name. To delete them all, end "
            "it with /subjects.",
        )
    return Deleted(deleted=erase.delete_everyone(context, gallery))


# A label can hold a slash.
@router.put("/{name:path}")
async def rename_subject(
    request: Request, context: Service, gallery: GalleryOfKey, name: str
) -> Updated:
    """Onto a name that is in use, it merges the two."""
    label = await _new_name(request)

    def work() -> Updated:
        person = people.get(context, gallery, Who(None, name))
        try:
            renamed = people.update(context, gallery, person.id, label, None)
        except ConflictError:
            into = people.get(context, gallery, Who(None, label))
            renamed = people.merge(context, gallery, person.id, into.id)
        return Updated(updated=renamed.label != person.label)

    return await to_thread.run_sync(work)


@router.delete("/{name:path}")
def delete_subject(context: Service, gallery: GalleryOfKey, name: str) -> Subject:
    return Subject(subject=erase.delete_person(context, gallery, Who(None, name)).label)


async def _new_name(request: Request) -> str:
    name = parsed(NewName, await json_fields(request)).subject
    if set(name) & set(";/\\"):
        raise RefusalError(Code.BAD_CHARACTERS, "A subject's name cannot hold ; / or \\.")
    return name
