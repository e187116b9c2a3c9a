from pathlib import Path
from typing import Annotated, Literal

import typer

from sassline.cli.options import KernelOption, NameBaseOption, TargetOption, Weights
from sassline.inputs.selection import NameBase, Selection
from sassline.render.formats import named_by

Format = Literal["screen", "table", "json"]


def command(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Cubins, fatbins, objects, libraries, programs, or folders of them."),
    ],
    kernels: KernelOption = None,
    name_base: NameBaseOption = NameBase.FUNCTION,
    targets: TargetOption = None,
    threads: Annotated[
        str | None, typer.Option(help="Threads per block, for occupancy: 256 or 16x16. Default: the launch bounds.")
    ] = None,
    shared: Annotated[str | None, typer.Option(help="Dynamic shared memory per block: 4096 or 48KiB.")] = None,
    output_format: Annotated[
        Format | None, typer.Option("--format", help="Default: screen for up to 8 kernels, else table.")
    ] = None,
    output_file: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="FILE", help="Write JSON to this file.")
    ] = None,
    details: Annotated[bool, typer.Option("--details", "-d", help="Show every loop, not only the longest.")] = False,
    weights: Weights = None,
) -> None:
    """Show a build's registers, spills, occupancy, MMA instructions and loops, without running it.

    \b
    Examples:
      sassline inspect app
      sassline inspect libmine.so -k regex:gemm --target sm_90 --threads 256
      sassline inspect ~/.triton/cache --format json
    """
    from sassline.builds.run import Query, inspect_files
    from sassline.cli import output
    from sassline.errors import UserError
    from sassline.lookup import what_if
    from sassline.render import builds
    from sassline.render.progress import tracked
    from sassline.settings.user_settings import load_settings

    if output_file:
        if output_format not in (None, "json"):
            raise UserError(f"-o writes JSON; redirect the {output_format} with > instead")
        if not output_format:
            named_by(output_file, ["json"])  # refuses the suffix of another format
        output.check_target(output_file, [*files, *([Path(weights)] if weights else [])])
    query = Query(
        load_settings(weights),
        Selection(kernels or (), name_base),
        targets or (),
        None if threads is None else what_if.threads_of(threads),
        None if shared is None else what_if.bytes_of(shared),
    )
    found = inspect_files(files, query, tracked)
    problems = [*found.problems, *found.unmatched.values()]
    if output_format == "json" or output_file:
        if found.entries or not output_file:
            output.deliver(builds.as_json(found.entries, problems), output_file)
    elif found.entries:
        output.show(builds.parts(found.entries, None if output_format is None else output_format == "table", details))
    output.finish(problems)
