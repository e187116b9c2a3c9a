"""Options that the commands which read saved reports share."""

from pathlib import Path
from typing import Annotated

import typer

Reader = Annotated[
    Path | None,
    typer.Option(
        metavar="NCU",
        help="Read with the module bundled with this ncu (its program or folder), not PyPI's ncu-report.",
    ),
]
