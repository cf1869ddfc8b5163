"""`python -m facespace` is the `facespace` command."""

from facespace.cli import app

if __name__ == "__main__":
    app(prog_name="facespace")
