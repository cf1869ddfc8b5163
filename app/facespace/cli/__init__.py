"""The `facespace` command."""

import typer

from facespace.cli import archives, identify, importing, keys, models, people, server
from facespace.cli.output import PlainErrors

app = typer.Typer(
    cls=PlainErrors,
    help="A self-hosted face recognition service.",
    epilog="Client commands connect to FACESPACE_URL (http://127.0.0.1:8000) with "
    "FACESPACE_API_KEY, or with the data folder's admin key if the server is on this machine.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
)

for name, command in {
    "serve": server.serve,
    "admin-key": server.print_admin_key,
    "weights": server.provide_weights,
}.items():
    app.command(name, rich_help_panel="Server")(command)

app.command("import", rich_help_panel="Client")(importing.import_folder)
for client_command in (
    identify.identify,
    models.train,
    models.evaluate,
    archives.export,
    archives.restore,
):
    app.command(rich_help_panel="Client")(client_command)
for name, group in {"people": people.app, "models": models.app, "keys": keys.app}.items():
    app.add_typer(group, name=name, rich_help_panel="Client")
