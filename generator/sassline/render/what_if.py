"""Prints what the calculator makes of a launch shape."""

import json
from typing import TextIO

from sassline.render import terminal
from sassline.render.document import Document, Heading, Items, Part
from sassline.run.results import SCHEMA, plain
from sassline_core.analyses.occupancy.changes import changes
from sassline_core.hardware.occupancy.calculator import Grid, Shape, fit
from sassline_core.hardware.sm import SHARED_WITHOUT_OPT_IN
from sassline_core.present.occupancy import limit_text


def write_json(shape: Shape, grid: Grid | None, file: TextIO) -> None:
    held = fit(shape)
    fields = {
        "schema": SCHEMA,
        "theoretical_pct": held.occupancy_pct,
        "blocks_per_sm": held.blocks,
        "block_limits": held.limits,
        "limiters": held.limiters,
        "waves": grid and grid.waves,
        "whole_wave_grids": grid and grid.whole_waves,
        "changes": changes(shape),
    }
    print(json.dumps(plain(fields), indent=1), file=file)


def write_screen(shape: Shape, grid: Grid | None, file: TextIO) -> None:
    held = fit(shape)
    limited = f", limited by {limit_text.limiter_names(held)}" if held.limiters else ""
    parts: list[Part] = [
        Heading(f"Theoretical occupancy: {limit_text.theoretical_formula(shape, held)}{limited}"),
        limit_text.limit_table(shape, held),
        *filter(None, [limit_text.limit(shape, held), grid and limit_text.waves(grid)]),
    ]
    if shape.shared_bytes > SHARED_WITHOUT_OPT_IN:
        parts.append(
            "Shared memory above 48 KiB must be dynamic, and needs cudaFuncAttributeMaxDynamicSharedMemorySize."
        )
    if options := changes(shape):
        parts += [Heading("To raise it:"), Items([limit_text.advice(change, shape) for change in options])]
    file.writelines(terminal.written(terminal.console_for(file), Document(parts)))
