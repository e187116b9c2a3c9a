"""A row of an export as a launch: its names, its ranges and its metrics."""

import math
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property

from sassline.inputs import cpp_names
from sassline.inputs.binaries import symbols
from sassline.inputs.export import cells
from sassline.inputs.export.layouts import NAMES, Row
from sassline.inputs.listed import Values
from sassline.inputs.origin import Origin
from sassline.inputs.schema import GRAPH, KERNEL, RANGE
from sassline_core.hardware import metrics

_MOST_CC = 100
_WAVES, _ROUNDING = "launch__waves_per_multiprocessor", 0.005
_BLOCK_LIMITS = [f"launch__occupancy_limit_{limit}" for limit in ("blocks", "registers", "shared_mem", "warps")]


def origin_of(row: Row, file: str, index: int) -> Origin:
    # The GUI's Demangled Name is simplified, down to `name..`.
    mangled = row.cell("mangled name")
    printed = row.cell("kernel name", "original demangled name") or mangled or row.cell("demangled name", *NAMES)
    process = re.sub(r"\[(\d+)\].*", r"\1", row.cell("process id", "process"))
    ranges = [
        found for column in row.header.nvtx for found in cells.ranges(row.cell(column), nested="push/pop" in column)
    ]
    workload = printed if printed in (RANGE, GRAPH) else KERNEL
    return Origin(file, index, workload, cells.whole(process), *_names(printed, mangled), tuple(ranges))


@cache
def _names(printed: str, mangled: str) -> tuple[str, str, str]:
    """The function's, the demangled and the mangled name."""
    if printed.startswith("_Z"):
        return symbols.function_name(printed), symbols.demangled(printed) or "", printed
    return cpp_names.parse(printed).name or printed, printed, mangled


class Metrics(Mapping[str, Values]):
    """Of a thousand cells, only those that are asked for are read."""

    def __init__(self, row: Row, mark: str, is_kernel: bool) -> None:
        self._row, self._mark, self._is_kernel = row, mark, is_kernel

    def __getitem__(self, name: str) -> Values:
        cell = self._row.cell(name)
        found = cells.values(cell, self._row.unit(name), self._mark) if cell else None
        if found is None and name == metrics.LAUNCH_SMS.name and metrics.DEVICE_SMS.name not in self:
            return Values(self._sms_from_waves())
        if found is None:
            return self._in_leading_columns[name]
        if not self._is_kernel and "_dim_" in name and not found.instances:
            return Values(None, [None, None])  # it has several shapes, of which the export shows one
        return found

    def __iter__(self) -> Iterator[str]:
        listed = (name for name in self._row.header.columns if "_" in name and self._row.cell(name))
        return iter(dict.fromkeys([*listed, *self._in_leading_columns]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def _sms_from_waves(self) -> int:
        """Before 2024 the details page has no SM count. It is known if only one fits the waves, which are rounded."""
        grid, waves, *limits = (self[name].as_double() for name in (metrics.GRID_SIZE.name, _WAVES, *_BLOCK_LIMITS))
        if waves > _ROUNDING and min(limits) > 0 and not self.get("launch__cluster_size", Values(0)).total:
            least, most = (grid / min(limits) / (waves + error) for error in (_ROUNDING, -_ROUNDING))
            if math.isfinite(least + most) and math.ceil(least) == math.floor(most):
                return math.floor(most)
        raise KeyError(metrics.LAUNCH_SMS.name)

    @cached_property
    def _in_leading_columns(self) -> dict[str, Values]:
        """What every export says of a launch, even if it has none of these metrics."""
        found = {}
        if 0 < (cc := cells.number(self._row.cell("cc").replace(",", "."), ".") or 0) < _MOST_CC:
            major, minor = divmod(round(10 * cc), 10)
            found = {metrics.CC_MAJOR.name: Values(major), metrics.CC_MINOR.name: Values(minor)}
        if device := self._row.cell("device name"):
            found[metrics.DEVICE_NAME.name] = Values(device)
        for what in ("grid", "block") if self._is_kernel else ():
            if len(sizes := [int(size) for size in re.findall(r"\d{1,10}", self._row.cell(f"{what} size"))]) == 3:
                found[f"launch__{what}_size"] = Values(math.prod(sizes))
                found |= {f"launch__{what}_dim_{axis}": Values(size) for axis, size in zip("xyz", sizes, strict=True)}
        return found
