"""What the commands that take compiled code share."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sassline.errors import UserError

if TYPE_CHECKING:
    from sassline.builds.run import Inspection
    from sassline.run.request import Request

TargetOption = Annotated[
    list[str] | None,
    typer.Option(
        "--target", metavar="SM", help="Only the compiled code that this GPU would load: sm_90 or 9.0. Repeatable."
    ),
]


def are_builds(files: Sequence[Path], targets: Sequence[str] | None) -> bool:
    """Whether the files are compiled code, and not reports. One that does not exist is for its reader to name."""
    from sassline.inputs.binaries.search import is_compiled

    kinds = {is_compiled(path): path for path in files if path.exists()}
    if len(kinds) > 1:
        raise UserError(f"{kinds[True]} is compiled code and {kinds[False]} is not: give files of one kind")
    if targets and False in kinds:
        raise UserError(f"--target chooses among compiled code, which {kinds[False]} is not")
    return True in kinds


def inspect(files: Sequence[Path], request: "Request", targets: Sequence[str] | None) -> "Inspection":
    from sassline.builds.run import Query, inspect_files
    from sassline.render.progress import tracked

    return inspect_files(files, Query(request.settings, request.selection, targets or ()), tracked)
