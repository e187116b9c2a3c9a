import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sassline.deploy.options import Weights
from sassline.errors import UserError
from sassline.kernel_filter import KernelOption, NameBase, NameBaseOption, kernel_filter
from sassline.render.formats import FIGURES, Format, Level
from sassline.report_options import Reader, Target

if TYPE_CHECKING:
    from sassline.batch import Batch


def command(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help=".ncu-rep, .ncu-repz or .ncu-rep.xz")],
    kernel: KernelOption = None,
    name_base: NameBaseOption = NameBase.FUNCTION,
    launch: Annotated[
        list[int] | None, typer.Option(metavar="ID", min=0, help="Only the launch with this ID. Repeatable.")
    ] = None,
    form: Annotated[
        Format | None,
        typer.Option("--format", help="Default: by the suffix of -o; else screen for up to 3 launches, else table."),
    ] = None,
    target: Target = None,
    details: Annotated[
        bool, typer.Option("--details", "-d", help="Add background findings, tables, charts and hot source lines.")
    ] = False,
    sass: Annotated[bool, typer.Option("--sass", help="Add every executed instruction, with its counts.")] = False,
    level: Annotated[
        Level | None,
        typer.Option(help="A figure's traffic. Default: every level for one launch, and dram for several."),
    ] = None,
    weights: Weights = None,
    reader: Reader = None,
) -> None:
    """Analyse saved reports. Needs no GPU and no ncu.

    \b
    Examples:
      sassline report profile.ncu-rep
      sassline report profile.ncu-rep -k regex:gemm --details
      sassline report *.ncu-rep --format json
      sassline report profile.ncu-rep -o profile.html
      sassline report profile.ncu-rep -k sha256 -o roofline.svg
    """
    from sassline import output
    from sassline.batch import Request, analyse_files
    from sassline.reader import bundled_reader
    from sassline.user_settings import load_settings

    form = form or Format.of_file(target) or (Format.SCREEN if details or sass else None)
    if target:
        output.check_target(target, files)
    elif form in (Format.PNG, Format.PDF) and sys.stdout.isatty():
        raise UserError(f"{form.upper()} is not text: name a file with -o")
    request = Request(
        load_settings(weights),
        kernel_filter(kernel, name_base),
        frozenset(launch or ()),
        bundled_reader(reader) if reader else None,
        hot_lines=details or form == Format.HTML,
        instructions=sass,
    )
    batch = analyse_files(files, request)
    if batch.kernels or (form == Format.JSON and not target):
        try:
            _write(batch, form or Format.for_terminal(len(batch.kernels)), target, details, level)
        except UserError as error:
            batch.problems.append(str(error))
    output.finish(batch.problems)


def _write(batch: "Batch", form: Format, target: Path | None, details: bool, level: Level | None) -> None:
    from sassline import output, results

    if form == Format.JSON:
        output.deliver(output.as_json(results.document(batch.kernels, batch.problems)), target)
    elif form == Format.HTML:
        from sassline.render import html

        output.deliver(html.page(batch.kernels, batch.problems), target)
    elif form in FIGURES:
        from sassline.render import charts, figure

        output.deliver(figure.draw(charts.for_figure(batch.kernels, level), form), target)
    else:
        from sassline.render import terminal

        text = io.StringIO()
        file = text if target else output.terminal()
        if form == Format.TABLE:
            terminal.write_table(batch.kernels, file)
        else:
            terminal.write_screens(batch.kernels, file, details)
        if target:
            output.deliver(text.getvalue(), target)
