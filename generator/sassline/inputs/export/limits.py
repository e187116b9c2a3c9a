"""Refuses figures that no GPU gives, such as those of a spreadsheet that took 42.112000 for 42,112,000."""

import math

from sassline.errors import UserError
from sassline.inputs.export import cells
from sassline.inputs.export.layouts import Row
from sassline_core.hardware import metrics

_AGAIN = "a spreadsheet may have misread the decimal points: export it again, and give the file as ncu wrote it"
# Counters of different passes can put a share well over 100%, so the limits of those that are measured are wide.
_MOST = {
    **{metric.name: 24 * 3600 * 1e9 for metric in metrics.DURATIONS},
    **{metric.name: 100e9 for metric in metrics.CLOCKS},
    "sm__maximum_warps_per_active_cycle_pct": 100,
    "sm__warps_active.avg.pct_of_peak_sustained_active": 1000,
    "sm__throughput.avg.pct_of_peak_sustained_elapsed": 10_000,
    "gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed": 10_000,
    metrics.BLOCK_SIZE.name: 1024,
    metrics.REGISTERS.name: 255,
}

Figures = tuple[str, list[tuple[str, str, str]]]
"""A row's place, and the name, cell and unit of each figure that has a limit."""


def figures(row: Row) -> Figures:
    return row.place, [(name, row.cell(name), row.unit(name)) for name in filter(row.cell, _MOST)]


def check(kernels: list[Figures], mark: str) -> None:
    scaled_times = []
    for place, limited in kernels:
        for name, cell, unit in limited:
            is_time = name.startswith("gpu__time")
            if is_time and not cells.TIME.fullmatch(unit):
                raise UserError(cells.NO_UNITS)
            value = found.as_double() if (found := cells.values(cell, unit, mark)) else math.nan
            if value < 0 or value > _MOST[name]:
                raise UserError(f"{place}: {name} cannot be {f'{cell} {unit}'.strip()}; {_AGAIN}")
            if is_time and 1 < (scale := cells.scale_of(unit)) <= value:
                scaled_times.append((value / scale, f"{place}: {cell} {unit}"))
    # ncu scales a unit to suit some launch, and prints decimals.
    if scaled_times and max(scaled_times)[0] >= 1e6 and all(time.is_integer() for time, _ in scaled_times):
        raise UserError(f"{max(scaled_times)[1]} is no time that ncu prints; {_AGAIN}")
