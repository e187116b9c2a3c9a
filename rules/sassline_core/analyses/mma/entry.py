"""The tensor-core analysis: what it collects, its result, and what is missing from that."""

from collections.abc import Iterator, Mapping

from sassline_core.analyses.mma.result import HFMA2_ON_TENSOR_PIPE, PIPE_ACTIVITY, Mma, build
from sassline_core.analyses.mma.work import INTEGER
from sassline_core.base.errors import COLLECT, Missing
from sassline_core.base.wording import percent, scaled
from sassline_core.count.mma import counters, forms, peaks, rates, survey
from sassline_core.count.mma.scalar import PATHS
from sassline_core.count.mma.sites import Sites
from sassline_core.count.mma.survey import Survey, executions
from sassline_core.hardware import metrics
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch

KEY = "mma"
METRICS = (*metrics.TIMING, *metrics.EXECUTED_CODE, *counters.declared())
NO_TENSOR_CORES = "no_tensor_cores"
"""The evidence where the report says nothing of MMAs, but its GPU has no unit to run one."""

_COLLECT_RANGE = f"ncu --metrics 'regex:{counters.PREFIX}.*\\.sum$' -o report ./app"
_LIMITS = {
    survey.SASS: "the instruction counts in this report",
    survey.OPCODES: "opcodes without their operands",
    survey.MNEMONICS: "bare opcodes counted per warp",
    survey.OP_COUNTERS: "the op counters in this report",
    NO_TENSOR_CORES: "a report without instruction counts",
}


def measure(launch: Launch) -> tuple[Mma | None, list[Missing]]:
    found = launch.once(survey.survey)
    if found is None and not peaks.has_tensor_cores(launch):
        found = Survey(NO_TENSOR_CORES, (), emulated=None)
    if found is None:
        return None, [_not_measured(launch)]
    result = build(launch, found)
    return result, list(_gaps(launch, found, result))


def columns(launch: Launch) -> Mapping[str, Mapping[int, float]]:
    """An emulation's ops stand at its call, since the routine has no source lines."""
    ops: dict[int, float] = {}
    if executed := launch.once(executed_code):
        for (form, _), group in executed.listing.once(Sites).groups.items():
            for index, mmas in group.mmas.items():
                if found := (executions(executed, index) or 0) * mmas * (form.ops_each or 0):
                    ops[executed.listing.pcs[index]] = found
    return {"tensor_ops": ops} if ops else {}


def _not_measured(launch: Launch) -> Missing:
    reason = "the report has neither executed instructions nor all of the tensor op counters"
    reason += ", so it cannot tell whether the tensor cores ran, or on which types"
    if (pct := launch.value(*PIPE_ACTIVITY)) is not None:
        if pct <= 0:
            reason += "; the tensor pipe was idle, which suggests that they did not"
        elif launch.cc in HFMA2_ON_TENSOR_PIPE:
            reason += (
                f"; the tensor pipe was {percent(pct)} active, but plain half arithmetic and moves count there too"
            )
        else:
            reason += f"; the tensor pipe was {percent(pct)} active, which suggests that they did"
    is_one_kernel = launch.action.metric_by_name(metrics.GRID_SIZE.name) is not None
    return Missing(KEY, reason, COLLECT if is_one_kernel else _COLLECT_RANGE)


def _gaps(launch: Launch, found: Survey, result: Mma) -> Iterator[Missing]:
    mmas = [use for use in found.uses if use.form.is_mma]
    uncounted = [
        path if path == INTEGER else path.upper() for path in (*PATHS, INTEGER) if result.work_ops[path] is None
    ]
    unknown = {
        "which other MMAs ran": not found.is_complete,
        "whether an MMA was emulated": found.emulated is None,
        "the MMAs' exact types": any(None in (use.form.input, use.form.accumulator, use.form.sparse) for use in mmas),
        "the MMAs' shapes": any(use.form.shape is None and use.form.issue != forms.TCGEN05 for use in mmas),
        "the MMAs' ops": any(use.ops is None for use in mmas),
        f"the {', '.join(uncounted)} ops": bool(uncounted),
    }
    if what := [text for text, is_unknown in unknown.items() if is_unknown]:
        yield Missing(KEY, f"unknown from {_LIMITS[found.evidence]}: {'; '.join(what)}")
    if found.likely_placeholder_ops:
        text = f"{scaled(found.likely_placeholder_ops, 'FLOP')} of FP16 warpgroup work is left out as placeholders"
        yield Missing(KEY, f"{text}, which only the SASS can tell from real MMAs")
    elif found.placeholder_ops is None:
        yield Missing(
            KEY, "the FP16 warpgroup work may include placeholders, which only the SASS can tell from real MMAs"
        )
    if result.tensor_cores and any(use.ops and not rates.rate(launch, use) for use in mmas):
        yield Missing(KEY, "the share of the tensor peak needs the launch's time and clock, and this GPU's own peak")
    if any(use.form.shape is None and use.form.issue == forms.TCGEN05 and use.ops for use in mmas):
        yield Missing(KEY, "a tcgen05 MMA has no one shape that the code shows: it is a run-time value", None)
