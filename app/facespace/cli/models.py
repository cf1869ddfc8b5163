"""Train, evaluate, list and activate models."""

import json
from typing import Annotated, Any

import typer

from facespace.cli import options, output
from facespace.cli.output import counted, percent
from facespace.client import Client
from facespace.client.replies import Estimate, Model, Result

app = typer.Typer(help="List the models, or go back to one.")

Features = Annotated[str | None, typer.Option(help="pixels or embedding.")]
Components = Annotated[int | None, typer.Option(help="How many dimensions to keep.")]
Extra = Annotated[
    list[str] | None,
    typer.Option(
        "--option", "-o", metavar="NAME=VALUE", help="Any other field, as in -o crop=40,48."
    ),
]


def train(
    gallery: options.GalleryOption = "default",
    method: Annotated[str, typer.Option("--method", "-m", help="auto, or a projection.")] = "auto",
    features: Features = None,
    components: Components = None,
    false_accept_rate: options.RateOption = None,
    threshold: options.ThresholdOption = None,
    activate: Annotated[
        bool | None, typer.Option(help="By default the model is activated unless it is far worse.")
    ] = None,
    option: Extra = None,
    as_json: options.JsonOption = False,
) -> None:
    """Train a model on the gallery's faces, and wait for it."""
    spec = _spec(
        option,
        method=method,
        features=features,
        components=components,
        false_accept_rate=false_accept_rate,
        threshold=threshold,
        activate=activate,
    )
    with Client() as client, output.progress_bar("Training") as progress:
        model = client.gallery(gallery).train(progress=progress, **spec)
    _print_models(model, as_json)
    if model.evaluation and model.evaluation.note and not as_json:
        output.say(model.evaluation.note)


def evaluate(
    gallery: options.GalleryOption = "default",
    method: Annotated[
        list[str] | None,
        typer.Option("--method", "-m", help="Repeat it to compare. By default the active model's."),
    ] = None,
    features: Features = None,
    components: Components = None,
    false_accept_rate: options.RateOption = None,
    option: Extra = None,
    splits: Annotated[int | None, typer.Option(help="How often to split the gallery.")] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same splits.")] = None,
    strangers: Annotated[float | None, typer.Option(help="The share of people held out.")] = None,
    photos: Annotated[int | None, typer.Option(help="How many each other person enrols.")] = None,
    as_json: options.JsonOption = False,
) -> None:
    """Measure methods on the same splits of the gallery. The active model stays."""
    shared = _spec(
        option, features=features, components=components, false_accept_rate=false_accept_rate
    )
    if shared and not method:
        raise typer.BadParameter("Say which method these options are for.", param_hint="--method")
    specs = [{**shared, "method": name} for name in method or ()]
    protocol = _spec(None, splits=splits, seed=seed, strangers=strangers, photos=photos)
    with Client() as client, output.progress_bar("Evaluating") as progress:
        run = client.gallery(gallery).evaluate(specs, progress=progress, **protocol)
    results = run.results or []
    if as_json:
        output.print_json(run)
    else:
        _print_results(results)
    if any(result.error for result in results):
        raise typer.Exit(1)


@app.callback(invoke_without_command=True)
def list_models(
    context: typer.Context,
    gallery: options.GalleryOption = "default",
    as_json: options.JsonOption = False,
) -> None:
    if options.no_subcommand(context):
        with Client() as client:
            _print_models(client.gallery(gallery).models(), as_json)


app.command("list", help="List the models, oldest first.")(list_models)


@app.command()
def activate(
    model_id: str, gallery: options.GalleryOption = "default", as_json: options.JsonOption = False
) -> None:
    """Make this the model that answers."""
    with Client() as client:
        _print_models(client.gallery(gallery).activate(model_id), as_json)


def _spec(pairs: list[str] | None, **named: object) -> dict[str, Any]:
    spec = {name: value for name, value in named.items() if value is not None}
    for pair in pairs or ():
        name, equals, text = (part.strip() for part in pair.partition("="))
        if not equals or name == "progress":
            raise typer.BadParameter("Give a field as NAME=VALUE.", param_hint="--option")
        try:
            value = json.loads(f"[{text}]", parse_constant=str)
            spec[name.replace("-", "_")] = value[0] if len(value) == 1 else value
        except ValueError:
            spec[name.replace("-", "_")] = text
    return spec


def _print_models(found: Model | list[Model], as_json: bool) -> None:
    if as_json:
        output.print_json(found)
        return
    rows = [
        (
            model.id,
            "active" if model.active and model.status == "ready" else model.status,
            "built-in" if model.builtin else model.method,
            model.features,
            model.faces,
            percent(model.evaluation.identification_rate) if model.evaluation else None,
            percent(model.evaluation.false_accept_rate) if model.evaluation else None,
            model.threshold,
        )
        for model in (found if isinstance(found, list) else [found])
    ]
    headings = (
        "Id",
        "Status",
        "Method",
        "Features",
        "Faces",
        "Named",
        "Strangers named",
        "Threshold",
    )
    output.print_table(headings, rows)


def _print_results(results: list[Result]) -> None:
    def interval(rate: Estimate | None) -> str | None:
        return f"{rate.value:.1%} ({100 * rate.low:.1f}-{100 * rate.high:.1f})" if rate else None

    rows = []
    for each in results:
        rates = (
            each.rank1,
            each.identification_rate,
            each.misidentification_rate,
            each.false_accept_rate,
        )
        rows.append((each.spec["method"], each.spec.get("features"), *map(interval, rates)))
    headings = "Method", "Features", "Rank 1", "Named", "Misnamed", "Strangers named"
    output.print_table(headings, rows)
    for each in results:
        if each.error:
            output.tell(f"{each.spec['method']}: {each.error.detail}")
    for note in dict.fromkeys(each.note for each in results if each.note):
        output.say(note)
    best = max(results, key=lambda each: each.rank1.value if each.rank1 else 0)
    if best.mislabelled:
        output.say(f"\n{counted(len(best.mislabelled), 'face')} may have the wrong label:")
        suspects = ((s.face_id, s.person.label, s.resembles.label) for s in best.mislabelled)
        output.print_table(("Face", "Label", "Looks like"), suspects)
