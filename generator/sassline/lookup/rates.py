"""`sassline rates`: the integer rates of some GPUs, each with its source."""

from collections.abc import Sequence
from typing import NamedTuple

from sassline.lookup.chip_names import CC_OF_DIE, die_named
from sassline_core.hardware import integer_rates_found as found
from sassline_core.hardware.chips import CHIPS, SCHEDULERS, WARP_SIZE, dotted
from sassline_core.hardware.integer_rates import GUIDE, OLDER_GUIDE, OPERATIONS
from sassline_core.launch.traffic import DOCUMENTED
from sassline_core.present.findings import Table

COMPILED = "compiled"

_VOLTA = 70
_FROM_CODE = "the most that the pipes allow for the instructions that nvcc makes of it"
_SAME = 0.1
"""A compiled rate varies this much with how the compiler happens to spread its moves."""


class Rate(NamedTuple):
    operation: str
    label: str
    results_per_cycle: float | None
    """Of one SM."""
    warp_cycles: float | None
    """For which one warp's operation occupies its scheduler's busiest pipe: the unit of `inspect`."""
    basis: str | None
    source: str | None
    compiled: float | None
    measured: float | None


class Gpu(NamedTuple):
    name: str
    compute_capability: str
    family: str
    measured_on: str | None
    rates: list[Rate]


def gpu_named(name: str) -> Gpu:
    cc = CC_OF_DIE[die_named(name, option="")]
    return Gpu(name, dotted(cc), CHIPS[cc].family, found.MEASURED_ON.get(cc), [_rate(key, cc) for key in OPERATIONS])


def _rate(key: str, cc: int) -> Rate:
    operation = OPERATIONS[key]
    compiled = dict(zip(found.COMPILED_FOR, found.COMPILED[key], strict=True)).get(cc)
    documented = next((rate for chips, rate in operation.documented if cc in chips), None)
    rate = documented or compiled
    basis = DOCUMENTED if documented else COMPILED if compiled else None
    source = {DOCUMENTED: OLDER_GUIDE if cc == _VOLTA else GUIDE, COMPILED: _FROM_CODE, None: None}[basis]
    measured = found.MEASURED[key] if cc in found.MEASURED_ON else None
    return Rate(key, operation.label, rate, rate and SCHEDULERS * WARP_SIZE / rate, basis, source, compiled, measured)


def table(gpus: Sequence[Gpu]) -> Table:
    shown = [("Operation", [rate.label for rate in gpus[0].rates])]
    for gpu in gpus:
        shown.append((f"{gpu.name} (cc {gpu.compute_capability})", [_number(r.results_per_cycle) for r in gpu.rates]))
        shown.append(("Source", [rate.basis or "-" for rate in gpu.rates]))
        if gpu.measured_on:
            shown.append(("Measured", [_number(rate.measured) for rate in gpu.rates]))
    if len(gpus) == 1:
        shown.append(("Cycles a warp", [_number(rate.warp_cycles) for rate in gpus[0].rates]))
    if len(gpus) == 2:
        shown.append(("Ratio", list(map(_ratio, gpus[0].rates, gpus[1].rates))))
    header, cells = zip(*shown, strict=True)
    return Table("Integer results per cycle and SM", header, tuple(zip(*cells, strict=True)))


def sources(gpus: Sequence[Gpu]) -> list[str]:
    lines = [f"{rate.basis}: {rate.source}" for gpu in gpus for rate in gpu.rates if rate.basis]
    lines += [f"measured: timed on an {gpu.measured_on}" for gpu in gpus if gpu.measured_on]
    lines += [
        f"On cc {gpu.compute_capability} nvcc spreads a {rate.label} over two pipes, which allows {rate.compiled:g}."
        for gpu in gpus
        for rate in gpu.rates
        if (rate.compiled or 0) > (rate.results_per_cycle or 0)
    ]
    return list(dict.fromkeys(lines))


def _number(value: float | None) -> str:
    return "unknown" if value is None else f"{value:.3g}"


def _ratio(first: Rate, second: Rate) -> str:
    if not (first.results_per_cycle and second.results_per_cycle):
        return "-"
    ratio = second.results_per_cycle / first.results_per_cycle
    return "" if abs(ratio - 1) < _SAME else f"{ratio:.2g}x"
