"""People."""

from typing import Annotated, Any

from anyio import to_thread
from fastapi import APIRouter, Path, Query, Request
from pydantic import BaseModel, ConfigDict, Field

from facespace.api.bodies import Body, json_body, json_fields, validated
from facespace.api.dependencies import GalleryName, Listing, PageQuery, Service, listing
from facespace.api.fields import EXAMPLE_ID, CreatedAt, Id, Metadata, ShownId, ShownLabel
from facespace.api.problems import documented
from facespace.services import erase, people

router = APIRouter(prefix="/galleries/{gallery}/people", tags=["People"], responses=documented(404))

PersonId = Annotated[Id, Path(description="The person's id.")]


class Person(BaseModel):
    """Someone who can be named."""

    model_config = ConfigDict(from_attributes=True)

    id: ShownId = Field(description="Stays the same through renames.")
    label: ShownLabel
    metadata: dict[str, Any] = Field(description="Your own data.", examples=[{"badge": 17}])
    face_count: int = Field(description="How many faces are enrolled.", examples=[5])
    first_face_id: ShownId | None = Field(description="Their oldest face, for a thumbnail.")
    created_at: CreatedAt


class PeopleQuery(PageQuery):
    label: str | None = Field(default=None, description="Only the person with this label.")
    search: str | None = Field(
        default=None, max_length=200, description="Only labels that contain each of these words."
    )


class PersonChange(Body):
    label: str | None = Field(default=None, description="The new label.")
    metadata: Metadata | None = Field(default=None, description="Replaces all of the metadata.")


class Merge(Body):
    into: Id = Field(description="The id of the person who remains.")


@router.get("", summary="List the people")
def list_people(
    request: Request, context: Service, gallery: GalleryName, query: Annotated[PeopleQuery, Query()]
) -> Listing[Person]:
    """One page of the gallery's people. The filters ignore case and normal form."""
    page = people.page(context, gallery, query.position(), query.label, query.search)
    return listing(request, page, Person.model_validate)


@router.get("/{person_id}", summary="Show a person")
def get_person(context: Service, gallery: GalleryName, person_id: PersonId) -> Person:
    """Their label, their metadata and how many faces they have."""
    return Person.model_validate(people.get(context, gallery, people.Who(person_id, None)))


@router.patch(
    "/{person_id}",
    summary="Rename a person or replace their metadata",
    responses=documented(400, 409, 413),
    openapi_extra=json_body(
        PersonChange, rename={"label": "Ada Lovelace"}, metadata={"metadata": {"badge": 17}}
    ),
)
async def update_person(
    request: Request, context: Service, gallery: GalleryName, person_id: PersonId
) -> Person:
    """A label that someone else has is refused with 409. Merge the two instead."""
    change = validated(PersonChange, await json_fields(request))
    return Person.model_validate(
        await to_thread.run_sync(
            people.update, context, gallery, person_id, change.label, change.metadata
        )
    )


@router.post(
    "/{person_id}/merge",
    summary="Merge a person into another",
    response_description="The person who remains.",
    responses=documented(400, 413),
    openapi_extra=json_body(Merge, merge={"into": EXAMPLE_ID}),
)
async def merge_person(
    request: Request, context: Service, gallery: GalleryName, person_id: PersonId
) -> Person:
    """The other person gains all the faces, and the metadata keys that they lack."""
    into = validated(Merge, await json_fields(request)).into
    return Person.model_validate(
        await to_thread.run_sync(people.merge, context, gallery, person_id, into)
    )


@router.delete("/{person_id}", summary="Delete a person", status_code=204)
def delete_person(context: Service, gallery: GalleryName, person_id: PersonId) -> None:
    """Erases them and their faces at once. Models fitted on them are cleaned in the background."""
    erase.delete_person(context, gallery, people.Who(person_id, None))
