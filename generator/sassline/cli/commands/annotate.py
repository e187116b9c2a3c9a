from pathlib import Path
from typing import Annotated

import typer

from sassline.cli.options import Reader, Weights, reader_folder


def command(
    report: Annotated[Path, typer.Argument(help="A saved report, which is left as it is.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The copy; compressed if it ends in .ncu-repz.")],
    force: Annotated[bool, typer.Option("--force", "-f", help="Replace the output if it exists.")] = False,
    weights: Weights = None,
    reader: Reader = None,
) -> None:
    """Add sassline's sections to a copy of a report, for ncu's GUI and `ncu --import`.

    \b
    Examples:
      sassline annotate old.ncu-rep -o new.ncu-rep && ncu-ui new.ncu-rep
      sassline annotate old.ncu-rep -o new.ncu-rep --force --weights my-weights.toml
    """
    from sassline.inputs.reader import launches_in_order, open_report
    from sassline.inputs.report_files import located, with_extension
    from sassline.pack.annotation.report import check_paths, write_copy
    from sassline.render.progress import tracked
    from sassline.render.text import printable
    from sassline.settings.user_settings import load_settings

    if output.is_file() or not output.exists():
        output = Path(with_extension(str(output)))
    check_paths(output, [located(report), *([Path(weights)] if weights else [])])
    settings, opened = load_settings(weights), open_report(report, reader_folder(reader))
    write_copy(opened, tracked(launches_in_order(opened, settings), len(opened.origins), report.name), output, force)
    print(f"Wrote {printable(str(output))}")
