"""Options that the commands of this package share."""

from pathlib import Path
from typing import Annotated

import typer

Weights = Annotated[
    str | None,
    typer.Option(metavar="PRESET|FILE", help="What counts as an integer op: a preset's name or a TOML file."),
]
Installs = Annotated[
    list[Path] | None,
    typer.Option(
        "--ncu", metavar="PATH", help="An ncu program or its folder; may be repeated. Default: every one that is found."
    ),
]
