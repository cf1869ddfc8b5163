"""Options that several commands share."""

from typing import Annotated

import typer

from facespace.client.replies import Select

GalleryOption = Annotated[str, typer.Option("--gallery", "-g", help="The gallery's name.")]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of a table.")]
CroppedOption = Annotated[bool, typer.Option("--cropped", help="Each image is just a face.")]
SelectOption = Annotated[
    Select | None, typer.Option(case_sensitive=False, help="Which of a photo's faces is meant.")
]
RateOption = Annotated[
    float | None, typer.Option(help="The share of strangers' faces that may get a name.")
]
ThresholdOption = Annotated[
    float | None, typer.Option(help="The greatest distance that gets a name, instead of a rate.")
]


def no_subcommand(context: typer.Context) -> bool:
    """Whether a group's own list is asked for. Otherwise its options pass to the subcommand."""
    if name := context.invoked_subcommand:
        context.default_map = {name: context.params}
    return name is None
