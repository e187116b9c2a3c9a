"""Whether the launch has a point on each of ncu's stock rooflines and, if not, why.

Source: the metrics that the SpeedOfLight roofline sections of ncu 2023.2 to 2026.1 draw.
"""

from collections import Counter

from sassline_core.analyses.mma import work
from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.count.mma import counters
from sassline_core.count.mma.scalar import PATHS
from sassline_core.count.mma.survey import Survey
from sassline_core.hardware import metrics
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.metrics import stock
from sassline_core.launch import pipelines, traffic
from sassline_core.launch.launch import Launch
from sassline_core.sass.opcodes import COPY_ENGINES

TENSOR = "tensor"
CHARTS = (*PATHS, TENSOR)
DRAM, L2, L1 = LEVELS = ("dram", "l2", "l1")

NO_WORK, OTHER_PATH, UNCOUNTED_TRAFFIC, NO_TRAFFIC, NOT_COLLECTED = (
    "no_work",
    "other_path",
    "uncounted_traffic",
    "no_traffic",
    "not_collected",
)

_BYTES_PER_SECOND = {
    DRAM: (stock("dram__bytes.sum.per_second"), stock("mcc__dram_data_bytes.sum.per_second")),
    L2: (stock("derived__lts__lts2xbar_bytes.sum.per_second"), stock("l1tex__m_xbar2l1tex_read_bytes.sum.per_second")),
    L1: tuple(stock(f"derived__l1tex__lsu_writeback_bytes{of}.sum.per_second") for of in ("_mem_lgds", "_mem_lg", "")),
}
_OLD_TENSOR_WORK = stock("derived__smsp__inst_executed_pipe_tensor_x512")
_RAN_INSTEAD = {"fp64": ("fp64",), "fp32": ("tf32", "bf16", "fp16", "fp8", "fp6", "fp4"), "fp16": ("bf16", "fp16")}
"""The tensor inputs whose work a user would look for on each chart."""

_LOADS_PER_COPY = {"TMA": 10, "cp.async": 1}
"""At the least, in bytes."""
_LOADS_INTO_REGISTERS = ("LDG", "LDL", "LD", "ATOMG")
_NEGLIGIBLE = 0.1
_L2_NOISE_BYTES = 16e6


class Cell(Record):
    point: bool | None
    """None where the input does not say which charts were collected."""
    reason: str | None
    """Why there is none, or why it does not stand for the kernel."""


class Rooflines(Record):
    cells: dict[str, dict[str, Cell]]
    """By chart and level."""
    bypass: tuple[str, ...] | None
    """How most loads got past the L1 chart's counter, where they did. Empty if the report does not say how."""
    l1_bytes: float | None


def explain(launch: Launch, found: Survey) -> Rooflines:
    is_report = launch.value(*metrics.DURATIONS) is not None
    rates = {level: launch.value(*spellings) for level, spellings in _BYTES_PER_SECOND.items()}
    if rates[L1] is None:  # the L2 rate is in other sections too
        rates[L2] = None
    bypass, l1_bytes = _bypass(launch, rates)
    no_dram = launch.value(metrics.CC_MAJOR) is not None and CHIPS[launch.cc].integrated and rates[DRAM] is None
    uncounted = {DRAM: no_dram, L2: False, L1: bypass is not None}
    cells: dict[str, dict[str, Cell]] = {}
    for chart in CHARTS:
        ran, charted, is_collected = _work(launch, found, chart)
        idle = None if ran is not False else OTHER_PATH if _ran_elsewhere(found, chart) else NO_WORK
        cells[chart] = {}
        for level in LEVELS:
            is_drawn = is_collected and rates[level] is not None
            point = bool(is_drawn and charted and rates[level]) if is_report or charted is False else None
            absent = None if point is not False else NO_TRAFFIC if is_drawn else NOT_COLLECTED
            cells[chart][level] = Cell(point, idle or (UNCOUNTED_TRAFFIC if uncounted[level] else absent))
    return Rooflines(cells, bypass, l1_bytes)


def _work(launch: Launch, found: Survey, chart: str) -> tuple[bool | None, bool | None, bool]:
    """Whether the chart's kind of work ran, whether the chart counts any, and whether its counters were collected."""
    if chart != TENSOR:
        path = launch.once(work.scalar_paths)[chart]
        rates = [launch.value(counter) for counter in work.STOCK_COUNTERS[chart]]
        return (path.ran, path.charted, False) if None in rates else (path.ran, any(rates), True)
    ran = any(use.form.is_mma for use in found.uses)
    if (old_rate := launch.value(_OLD_TENSOR_WORK)) is not None:
        return ran, bool(old_rate), True
    leaves = launch.chip.tensor_rates if launch.value(metrics.CC_MAJOR) else ()
    rates = [launch.value(stock(f"{counters.PREFIX}{leaf}.sum.per_cycle_elapsed")) for leaf in list(leaves)[:1]]
    return ran, ran, bool(rates) and None not in rates


def _ran_elsewhere(found: Survey, chart: str) -> bool:
    if chart == TENSOR:
        return bool(found.uses)
    asked = (name for use in found.uses for name in ((use.request.input,) if use.request else ()) + use.form.inputs)
    return any(name in _RAN_INSTEAD[chart] for name in asked)


def _bypass(launch: Launch, rates: dict[str, float | None]) -> tuple[tuple[str, ...] | None, float | None]:
    """The L1 chart counts what the load-store unit writes to registers, and a copy to shared memory writes none."""
    warps = _warps_by_mnemonic(launch)
    copies = Counter[str]()
    for mnemonic, engine in COPY_ENGINES.items():
        copies[engine] += _LOADS_PER_COPY[engine] * warps[mnemonic]
    engines = tuple(+copies)
    l1_rate, l2_rate = rates[L1], rates[L2]
    try:
        if l1_rate is not None and l2_rate is not None:
            incoming = launch.value(traffic.L2_READ) or l2_rate * launch.seconds
            may_copy = bool(engines) if warps else incoming > _L2_NOISE_BYTES
            l1_bytes = l1_rate * launch.seconds
            return engines if may_copy and l1_bytes < _NEGLIGIBLE * incoming else None, l1_bytes
    except Unavailable:
        pass
    loads = sum(warps[mnemonic] for mnemonic in _LOADS_INTO_REGISTERS)
    return engines if loads < _NEGLIGIBLE * copies.total() else None, None


def _warps_by_mnemonic(launch: Launch) -> Counter[str]:
    warps = Counter[str]()
    for opcode, count in mix.warps.items() if (mix := launch.once(pipelines.mix)) else ():
        warps[opcode.partition(".")[0]] += count
    return warps
