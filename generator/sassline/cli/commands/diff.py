import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal, get_args

import typer

from sassline.cli.options import TargetOption, percentage, reads_reports
from sassline.render.formats import named_by

if TYPE_CHECKING:
    from sassline.run.request import Request

Form = Literal["text", "json", "markdown"]


@reads_reports
def command(
    before: Annotated[Path, typer.Argument(help="The first report, its JSON, or a build.")],
    after: Annotated[Path, typer.Argument(help="The second, which may be the same file.")],
    pair: Annotated[
        list[str] | None, typer.Option(metavar="OLD=NEW", help="Compare kernels of different names. Repeatable.")
    ] = None,
    threshold: Annotated[
        float,
        typer.Option(
            metavar="PCT", parser=percentage, help="The least change to show: percent, or points of a percentage."
        ),
    ] = 2,
    details: Annotated[
        bool, typer.Option("--details", "-d", help="Every figure that moved, not only those that bear on the time.")
    ] = False,
    gpu_targets: TargetOption = None,
    form: Annotated[Form | None, typer.Option("--format", help="Default: by the suffix of -o; else text.")] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    *,
    request: "Request",
) -> None:
    """Compare two reports or builds: which kernels got faster or slower, and why.

    \b
    Examples:
      sassline diff before.ncu-rep after.ncu-rep
      sassline diff main.json after.ncu-rep -k regex:gemm --threshold 5 -o comment.md
      sassline diff both.ncu-rep both.ncu-rep -k regex:^reduce --pair reduce_naive=reduce_tiled
      sassline diff main/libmine.so branch/libmine.so --target sm_90
    """
    from sassline.cli import output
    from sassline.compare.diff import Difference
    from sassline.compare.of_files import Reading, diff, pairs
    from sassline.render import build_difference, difference, markdown, terminal
    from sassline.render.document import Document
    from sassline.render.progress import tracked

    if target:
        output.check_target(target, [before, after, *request.inputs])
        form = form or named_by(target, get_args(Form))
    result = found, problems = diff(
        before, after, Reading(request, gpu_targets or (), pairs(pair or ()), tracked), threshold
    )
    if found and form == "json":
        output.deliver(output.as_json(result.json()), target)
    elif found:
        parts = (
            difference.parts(found, threshold, details)
            if isinstance(found, Difference)
            else build_difference.parts(found)
        )
        document = Document(list(parts), "sassline diff", problems)
        console = terminal.console_for(io.StringIO() if target else sys.stdout)
        output.deliver(
            markdown.written(document) if form == "markdown" else terminal.written(console, document), target
        )
    output.finish(problems)
