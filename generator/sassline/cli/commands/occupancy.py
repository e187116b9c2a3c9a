from typing import Annotated

import typer

from sassline.cli.options import TextOrJsonOption


def command(
    cc: Annotated[str, typer.Option(help="Compute capability: 9.0, 90 or sm_90a.", show_default=False)],
    threads: Annotated[str, typer.Option(help="Threads per block: 256 or 16x16.", show_default=False)],
    registers: Annotated[int, typer.Option(help="Per thread, as `nvcc -Xptxas -v` prints.", show_default=False)],
    shared: Annotated[str, typer.Option(help="Static plus dynamic shared memory per block: 4096 or 48KiB.")] = "0",
    barriers: Annotated[int, typer.Option(help="Barriers per block, as `nvcc -Xptxas -v` prints.")] = 0,
    carve_out: Annotated[
        int | None, typer.Option(min=0, max=100, help="The preferred shared-memory carve-out, in percent.")
    ] = None,
    sms: Annotated[int | None, typer.Option(min=1, help="SMs of the GPU or green context, to size a wave.")] = None,
    grid: Annotated[str | None, typer.Option(help="Blocks in the grid: 1024 or 32x32. Needs --sms.")] = None,
    form: TextOrJsonOption = "text",
) -> None:
    """Work out theoretical occupancy from a launch shape, and the smallest changes that raise it.

    It needs no GPU and no report.

    Example: sassline occupancy --cc 8.0 --threads 256 --registers 38 --shared 8KiB --sms 108 --grid 1000
    """
    from sassline.cli import output
    from sassline.lookup.what_if import grid_of, shape_of
    from sassline.render import what_if

    shape = shape_of(cc, threads, registers, shared, barriers, carve_out)
    waves = grid_of(shape, grid, sms)
    if form == "json":
        output.show_json(**what_if.fields(shape, waves))
    else:
        output.show(what_if.parts(shape, waves))
