"""What the calculator makes of a launch shape, for `sassline occupancy`."""

from collections.abc import Iterator

from sassline.render.document import Heading, Items, Part
from sassline_core.analyses.occupancy.changes import changes
from sassline_core.hardware.occupancy.calculator import Grid, Shape, fit
from sassline_core.hardware.sm import SHARED_WITHOUT_OPT_IN
from sassline_core.present.occupancy import limit_text


def fields(shape: Shape, grid: Grid | None) -> dict[str, object]:
    held = fit(shape)
    return {
        "theoretical_pct": held.occupancy_pct,
        "blocks_per_sm": held.blocks,
        "block_limits": held.limits,
        "limiters": held.limiters,
        "waves": grid and grid.waves,
        "whole_wave_grids": grid and grid.whole_waves,
        "changes": changes(shape),
    }


def parts(shape: Shape, grid: Grid | None) -> Iterator[Part]:
    held = fit(shape)
    limited = f", limited by {limit_text.limiter_names(held)}" if held.limiters else ""
    yield Heading(f"Theoretical occupancy: {limit_text.theoretical_formula(shape, held)}{limited}")
    yield limit_text.limit_table(shape, held)
    yield from filter(None, [limit_text.limit(shape, held), grid and limit_text.waves(grid)])
    if shape.shared_bytes > SHARED_WITHOUT_OPT_IN:
        yield "Shared memory above 48 KiB must be dynamic, and needs cudaFuncAttributeMaxDynamicSharedMemorySize."
    if options := changes(shape):
        yield Heading("To raise it:")
        yield Items([limit_text.advice(change, shape) for change in options])
