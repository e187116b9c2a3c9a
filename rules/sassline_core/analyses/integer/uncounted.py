"""The most time that work which the report did not count could need at its roof."""

from sassline_core.analyses.integer.limits import sm_cycles_per_second
from sassline_core.analyses.integer.paths import paths
from sassline_core.analyses.mma import work
from sassline_core.count.mma import counters, peaks
from sassline_core.count.mma.survey import survey
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.metrics import stock
from sassline_core.launch import loads, pipelines
from sassline_core.launch.launch import Launch
from sassline_core.sass import opcodes

_UNITS = {"tensor": ("tensor", "fp64_tensor"), "fp64": ("fp64", "fp64_tensor"), "fp32": ("fma",), "fp16": ("fp16",)}
"""Those whose load bounds a path."""
_INTEGER_PIPES = {"alu": opcodes.ALU, "fma": opcodes.FMA_HEAVY, "xu": opcodes.XU}
_HALVES_ON_FMA = stock("sm__inst_executed_pipe_fma_type_fp16.avg.pct_of_peak_sustained_active")
_OPS_PER_HALF_INSTRUCTION = 4
"""A multiply-add of two halves."""


def path_seconds(launch: Launch) -> dict[str, float]:
    """By floating-point or tensor path."""
    found, busy = launch.once(survey), _busy_seconds(launch)
    names = [
        name for name, path in launch.once(work.scalar_paths).items() if path.ops is None and path.ran is not False
    ]
    if not (found and found.is_complete) and peaks.has_tensor_cores(launch):
        names.insert(0, "tensor")
    seconds = {name: next((busy[key] for key in _UNITS[name] if key in busy), _issuing(launch)) for name in names}
    if "fp16" in seconds:
        seconds["fp16"] = min(seconds["fp16"], _fp16_seconds(launch))
    return seconds


def integer_seconds(launch: Launch) -> float:
    """At the integer roof every instruction takes one issue slot, but for those that hold their pipe for two."""
    if mix := launch.once(pipelines.mix):
        integers = {op: count for op, count in mix.warps.items() if opcodes.row(op).kind == opcodes.INTEGER}
        slots = sum(count * pipelines.placement(op, launch.cc)[1] for op, count in integers.items())
        return slots / loads.issue_rate(launch)
    busy = _busy_seconds(launch)
    if "alu" not in busy or "fma" not in busy:
        return _issuing(launch)
    lanes = {key: pipelines.PIPES[pipe].lanes for key, pipe in _INTEGER_PIPES.items()}
    piped = sum(busy.get(key, 0) * lanes[key] for key in lanes) / pipelines.PIPES[pipelines.ISSUE].lanes
    return min(piped, _issuing(launch))


def _fp16_seconds(launch: Launch) -> float:
    """As if no FP16 instruction were a move or a conversion."""
    counted = [counters.over_launch(launch, counter) for counter in work.STOCK_COUNTERS["fp16"]]
    if mix := launch.once(pipelines.mix):
        threads: float = WARP_SIZE * sum(n for op, n in mix.warps.items() if opcodes.row(op).pipe == opcodes.FP16)
    elif None not in counted:
        threads = sum(filter(None, counted))
    elif (pct := launch.value(_HALVES_ON_FMA)) is not None:  # the rest of them run on the tensor pipe
        return pct / 100 * launch.seconds + _busy_seconds(launch).get("tensor", launch.seconds)
    else:
        return launch.seconds
    peak = peaks.float_peak(launch, "fp16")
    per_cycle = peak.ops_per_cycle if peak else launch.chip.float_rates["fp32"]
    return threads * _OPS_PER_HALF_INSTRUCTION / per_cycle / sm_cycles_per_second(launch)


def _issuing(launch: Launch) -> float:
    """The time of the issue slots that the counted FP32 work leaves."""
    fp32 = sum(path.ops or 0 for path in launch.once(paths) if path.name == "fp32")
    taken = fp32 / 2 / WARP_SIZE / loads.issue_rate(launch)
    return _busy_seconds(launch).get("issue", launch.seconds) - taken


def _busy_seconds(launch: Launch) -> dict[str, float]:
    return {load.unit.key: load.pct / 100 * launch.seconds for load in launch.once(loads.loads)}
