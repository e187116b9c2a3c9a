import sys
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sassline.cli.options import percentage, reads_reports
from sassline.errors import UserError
from sassline.render.formats import Figure, Format, Level, named_by
from sassline_core.base.settings import Settings

if TYPE_CHECKING:
    from sassline.run.request import Request

_SLOWDOWN_PCT = Settings().slowdown_pct


@reads_reports
def command(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...", help=".ncu-rep, .ncu-repz, .ncu-rep.xz, a CSV of ncu or its GUI, or an opcode table."
        ),
    ],
    form: Annotated[
        Format | None,
        typer.Option(
            "--format",
            help="Default: by the suffix of -o; else a screen each for up to 3 launches, else the application.",
        ),
    ] = None,
    target: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Default: standard output.")
    ] = None,
    details: Annotated[
        bool, typer.Option("--details", "-d", help="Add background findings, tables, charts and hot source lines.")
    ] = False,
    sass: Annotated[bool, typer.Option("--sass", help="Add every executed instruction, with its counts.")] = False,
    summary: Annotated[bool, typer.Option("--summary", help="Sum up the launches of each kernel.")] = False,
    brief: Annotated[
        bool,
        typer.Option(
            "--brief", help="For scripts and agents: JSON of at most 1.5 kB for a launch, or 12 kB for a program."
        ),
    ] = False,
    figure: Annotated[
        Figure | None,
        typer.Option(help="What an SVG, PNG or PDF shows; roofline is by main work. Default: integer."),
    ] = None,
    level: Annotated[
        Level | None,
        typer.Option(help="A figure's traffic. Default: every level for one launch, and dram for several."),
    ] = None,
    slowdown: Annotated[
        float | None,
        typer.Option(
            metavar="PCT",
            parser=percentage,
            help=f"Give the fewest SMs on which each kernel runs at most this much slower. Default: {_SLOWDOWN_PCT:g}.",
        ),
    ] = None,
    refine_with: Annotated[
        Path | None, typer.Option(metavar="REPORT", help="The same program on another number of SMs.")
    ] = None,
    *,
    request: "Request",
) -> None:
    """Give the verdict on a report or CSV: what limits each kernel, and what to change first.

    \b
    Examples:
      sassline report profile.ncu-rep
      sassline report profile.ncu-rep -k regex:gemm --details
      sassline report *.ncu-rep --format json
      sassline report profile.ncu-rep --brief
      sassline report profile.ncu-rep --summary -o kernels.csv
      sassline report profile.ncu-rep -o profile.html
      sassline report profile.ncu-rep --figure roofline -o roofline.svg
    """
    from sassline.cli import output
    from sassline.render.progress import tracked
    from sassline.render.report import Style, rendered
    from sassline.run.batch import analyse_files

    form = form or named_by(target, Format) or (Format.JSON if brief else None)
    style = Style(form, details, sass, summary, level, figure, brief, asks_sms=slowdown is not None)
    request = replace(
        request,
        settings=request.settings._replace(slowdown_pct=_SLOWDOWN_PCT if slowdown is None else slowdown),
        refine_with=refine_with,
        hot_lines=details or style.form == Format.HTML,
        instructions=sass,
    )
    if target:
        output.check_target(target, [*files, *request.inputs])
    elif form in (Format.PNG, Format.PDF) and sys.stdout.isatty():
        raise UserError(f"{form.upper()} is not text: name a file with -o")
    batch = analyse_files(files, request, tracked)
    batch.problems += batch.unmatched.values()
    if batch.launches or (form == Format.JSON and not target):
        try:
            output.deliver(rendered(batch, style, for_stdout=target is None), target)
        except UserError as error:
            batch.problems.append(str(error))
    output.finish(batch.problems)
