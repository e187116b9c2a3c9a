"""What the commands that take compiled code share."""

from typing import Annotated

import typer

TargetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--target", metavar="SM", help="Only the compiled code that this GPU would load: sm_90 or 9.0. Repeatable."
    ),
]
