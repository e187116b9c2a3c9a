"""Whether the tensor cores ran, and on what. The fields of `Mma` are the JSON interface."""

from sassline_core.analyses.mma import rooflines, uses, work
from sassline_core.analyses.mma.rooflines import Cell
from sassline_core.analyses.mma.uses import FormUse
from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.count.mma import counters, rates, survey
from sassline_core.count.mma.inline import fp8_conversions
from sassline_core.count.mma.survey import Survey
from sassline_core.hardware.chips import Trait, having
from sassline_core.hardware.metrics import stock
from sassline_core.launch import traffic
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch

_PIPE = "sm__pipe_tensor_cycles_active.avg.pct_of_peak_sustained"
PIPE_ACTIVITY = (stock(f"{_PIPE}_elapsed"), stock(f"{_PIPE}_active"))
HFMA2_ON_TENSOR_PIPE = having(Trait.HFMA2_ON_TENSOR_PIPE)
_COUNTER_TOLERANCE = 0.01


class Mma(Record):
    tensor_cores: bool
    emulated: bool | None
    evidence: str
    ops: int | None
    """On the tensor cores."""
    forms: tuple[FormUse, ...]
    not_executed: tuple[FormUse, ...] | None
    placeholder_ops: int | None
    predicated_off_ops: int | None
    nvprof_levels: rates.Levels
    work_ops: dict[str, int | None]
    work_pct: dict[str, float | None]
    rooflines: dict[str, dict[str, Cell]]
    peak_pct: float | None
    work_opcodes: dict[str, str | None]
    dram_bytes: float | None
    l1_bypass: tuple[str, ...] | None
    l1_charted_bytes: float | None
    fp8_conversions: int | None
    hfma2_pct: float | None
    disagreeing_counter_ops: float | None

    @property
    def mmas(self) -> list[FormUse]:
        """Without an emulation that ran on the CUDA cores."""
        return [use for use in self.forms if use.form.is_mma]


def build(launch: Launch, found: Survey) -> Mma:
    executed, charts = launch.once(executed_code), rooflines.explain(launch, found)
    ran = tuple(uses.measured(launch, use, found.emulated is not None) for use in found.uses)
    mmas = [use for use in ran if use.tensor_cores]
    ops = sum(use.ops or 0 for use in mmas) if found.is_complete and all(use.ops is not None for use in mmas) else None
    shares = [use.peak_pct for use in mmas if use.peak_pct is not None]
    work_ops = work.ops_by_path(launch, found)
    total = sum(filter(None, work_ops.values())) or 1
    activity = launch.value(*PIPE_ACTIVITY)
    return Mma(
        tensor_cores=bool(mmas),
        emulated=found.emulated,
        evidence=found.evidence,
        ops=ops,
        forms=ran,
        not_executed=executed and tuple(uses.described(use, executed.listing) for use in found.never_run),
        placeholder_ops=found.placeholder_ops,
        predicated_off_ops=found.predicated_off_ops,
        nvprof_levels=rates.nvprof_levels(launch, found),
        work_ops=work_ops,
        work_pct={path: None if None in (ops, n) else 100 * (n or 0) / total for path, n in work_ops.items()},
        rooflines=charts.cells,
        peak_pct=sum(shares, 0.0) if found.is_complete and len(shares) == len(mmas) else None,
        work_opcodes={path: done.busiest for path, done in launch.once(work.scalar_paths).items()},
        dram_bytes=_dram_bytes(launch),
        l1_bypass=charts.bypass,
        l1_charted_bytes=charts.l1_bytes,
        fp8_conversions=executed and sum(executed.warps[index] for index in executed.listing.once(fp8_conversions)),
        hfma2_pct=activity if activity and not mmas and launch.cc in HFMA2_ON_TENSOR_PIPE else None,
        disagreeing_counter_ops=_disagreeing_counters(launch, found, ops),
    )


def _dram_bytes(launch: Launch) -> float | None:
    try:
        dram = launch.once(traffic.levels).get(rooflines.DRAM)
    except Unavailable:
        return None
    return dram and dram.bytes


def _disagreeing_counters(launch: Launch, found: Survey, ops: int | None) -> float | None:
    total = counters.total(launch) if found.evidence == survey.SASS else None
    if total is None or ops is None:
        return None
    least = ops + (found.placeholder_ops or 0)
    most = least + (found.predicated_off_ops or 0)
    return None if least * (1 - _COUNTER_TOLERANCE) <= total <= most * (1 + _COUNTER_TOLERANCE) else total
