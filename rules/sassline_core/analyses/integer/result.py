"""Puts a launch's ops, roofs and limits together. The fields of `Integer` are the JSON interface."""

from collections import defaultdict

from sassline_core.analyses.integer import cautions, limits
from sassline_core.analyses.integer.limits import Limit, MemoryUse, PipeUse
from sassline_core.analyses.integer.roofs import hardware_roofs
from sassline_core.base.errors import COLLECT, Missing, Unavailable
from sassline_core.base.places import SourceLine
from sassline_core.base.records import Record
from sassline_core.count.integer import kinds, weights
from sassline_core.count.integer.roles import DATA, ROLES
from sassline_core.count.integer.tally import Tally, tally
from sassline_core.count.integer.work import WIDTHS, work_of
from sassline_core.count.mma.rates import IntegerMma, integer_mma
from sassline_core.hardware import metrics
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.launch import pipelines
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch
from sassline_core.sass import opcodes
from sassline_core.sass.sources import own_lines

KEY = "integer"
_SOURCE_LINES = 200


class Width(Record):
    ops_per_second: float
    data_ops_per_second: float
    roof_ops_per_second: float


class Line(Record):
    file: str
    line: int
    data: float
    address: float
    control: float


class Kind(Record):
    kind: str
    pipe: str | None
    """None for atomics, which run in L1 or L2."""
    ops: float


class Integer(Record):
    ops: dict[str, dict[str, float] | None]
    total_ops: float | None
    ops_per_second: float | None
    ceiling_ops_per_second: float | None
    ceiling_pct: float | None
    roof_ops_per_second: float | None
    widths: dict[str, Width] | None
    tensor: IntegerMma | None
    ops_by_kind: dict[str, float] | None
    ops_by_opcode: dict[str, float] | None
    source_lines: list[Line] | None
    integer_instructions: int
    lanes_lost_pct: float | None
    pipes: dict[str, PipeUse]
    memory: dict[str, MemoryUse | None]
    binds: str | None
    binds_pct: float | None
    weights: str
    unknown_opcodes: list[str]
    unknown_instructions: int
    ops_by_role: dict[str, float | None]
    ops_by_kind_and_pipe: list[Kind] | None
    clock_hz: float | None
    limits: list[Limit]
    above_roof: list[cautions.Excess]
    counts_differ_pct: float | None
    uncertain_width_pct: float | None


def measure(launch: Launch) -> tuple[Integer, list[Missing]]:
    mix = launch.once(pipelines.mix)
    if mix is None:
        raise Unavailable("the report has no counts of executed instructions")
    missing = []
    try:
        timed = launch.seconds * launch.clock_hz > 0
    except Unavailable as error:
        timed = False
        missing.append(Missing(KEY, f"the roofs and the loads are unknown: {error}"))
    by_pipe = limits.pipe_uses(launch, timed)
    counted = launch.once(tally)
    total = sum(counted.totals.values()) if counted else _instructions_as_ops(launch, mix)
    by_level = limits.memory_uses(launch, total) if timed else {}
    ranked = limits.ranked(launch, by_pipe, by_level)
    rate = total / launch.seconds if total is not None and launch.value(metrics.DURATION_NS) else None
    ceiling_pct = next((limit.pct for limit in ranked if limit.computes), None)
    widths = _widths(launch, counted, by_pipe) if counted and timed else None
    unknown = _unknown_opcodes(launch, mix)
    by_role = {role: sum(_by_width(counted, role).values()) if counted else None for role in ROLES}
    differ_pct = cautions.counts_differ_pct(launch, by_pipe)
    result = Integer(
        ops={role: _by_width(counted, role) if counted else None for role in ROLES},
        total_ops=total,
        ops_per_second=rate,
        ceiling_ops_per_second=100 * rate / ceiling_pct if rate is not None and ceiling_pct else None,
        ceiling_pct=ceiling_pct,
        roof_ops_per_second=_blended_roof(widths) if widths else None,
        widths=widths,
        tensor=integer_mma(launch) if timed else None,
        ops_by_kind=counted.by(lambda group: group.operation.kind) if counted else None,
        ops_by_opcode=counted.by(lambda group: group.opcode) if counted else None,
        source_lines=_source_lines(counted) if counted else None,
        integer_instructions=sum(count for opcode, count in mix.warps.items() if _is_integer(opcode)),
        lanes_lost_pct=_lanes_lost(mix),
        pipes=by_pipe,
        memory=by_level,
        binds=ranked[0].key if ranked else None,
        binds_pct=ranked[0].pct if ranked else None,
        weights=weights.name_of(launch.settings),
        unknown_opcodes=sorted(unknown),
        unknown_instructions=sum(unknown.values()),
        ops_by_role=by_role,
        ops_by_kind_and_pipe=_kinds(launch, counted) if counted else None,
        clock_hz=launch.clock_hz if timed else None,
        limits=ranked,
        above_roof=list(cautions.above_roof(ranked, {**by_level, **by_pipe}, differ_pct)),
        counts_differ_pct=differ_pct,
        uncertain_width_pct=counted.uncertain_pct() if counted else None,
    )
    return result, missing + _gaps(launch, counted, by_level)


def _by_width(counted: Tally, role: str) -> dict[str, float]:
    return {**dict.fromkeys(WIDTHS.values(), 0), **counted.by(lambda group: group.operation.width, role)}


def _kinds(launch: Launch, counted: Tally) -> list[Kind]:
    def pipe_of(opcode: str) -> str:
        pipe = pipelines.placement(opcode, launch.cc)[0] or opcodes.row(opcode).pipe
        return pipe if pipe in pipelines.PIPES else pipelines.ISSUE

    by_both = counted.by(lambda group: f"{group.operation.kind} {pipe_of(group.opcode)}")
    rows = ((key.split(), ops) for key, ops in by_both.items())
    return [Kind(kind, None if kind == kinds.ATOMIC else pipe, ops) for (kind, pipe), ops in rows]


def _widths(launch: Launch, counted: Tally, by_pipe: dict[str, PipeUse]) -> dict[str, Width]:
    roofs = hardware_roofs(launch, counted, {pipe: use.slots for pipe, use in by_pipe.items()})
    data = _by_width(counted, DATA)
    return {
        width: Width(
            ops / launch.seconds, data[width] / launch.seconds, roofs[width] * limits.sm_cycles_per_second(launch)
        )
        for width, ops in counted.by(lambda group: group.operation.width).items()
    }


def _blended_roof(widths: dict[str, Width]) -> float | None:
    """Each width takes its share of the time at its own roof."""
    shares = [
        width.ops_per_second / width.roof_ops_per_second for width in widths.values() if width.roof_ops_per_second
    ]
    return sum(width.ops_per_second for width in widths.values()) / sum(shares) if shares else None


def _is_integer(opcode: str) -> bool:
    return opcodes.row(opcode).kind == opcodes.INTEGER and ".MOV" not in opcode


def _instructions_as_ops(launch: Launch, mix: pipelines.Mix) -> float | None:
    """The one convention that needs no operands."""
    if weights.name_of(launch.settings) != weights.INSTRUCTIONS or not mix.threads:
        return None
    return sum(
        mix.warps.get(opcode, 0) if opcodes.row(opcode).vector else threads
        for opcode, threads in mix.threads.items()
        if _is_integer(opcode)
    )


def _lanes_lost(mix: pipelines.Mix) -> float | None:
    per_thread = [opcode for opcode in mix.warps if _is_integer(opcode) and not opcodes.row(opcode).vector]
    lanes = WARP_SIZE * sum(mix.warps[opcode] for opcode in per_thread)
    if not mix.threads or not lanes:
        return None
    return 100 * (1 - sum(mix.threads.get(opcode, 0) for opcode in per_thread) / lanes)


def _unknown_opcodes(launch: Launch, mix: pipelines.Mix) -> dict[str, int]:
    unknown = defaultdict(
        int, {op: count for op, count in mix.warps.items() if count and opcodes.row(op) is opcodes.UNKNOWN}
    )
    if code := launch.once(executed_code):
        for index in code.listing.once(work_of).unparsed:
            if code.warps[index]:
                unknown[code.listing.instructions[index].opcode] += code.warps[index]
    return unknown


def _source_lines(counted: Tally) -> list[Line] | None:
    """The busiest first, and equals in source order. None where the kernel was compiled without -lineinfo."""
    sources = counted.code.listing.once(own_lines)
    if not any(sources):
        return None
    ops: dict[SourceLine, dict[str, float]] = defaultdict(lambda: dict.fromkeys(ROLES, 0))
    for index, operation, amount in counted.each():
        if source := sources[index]:
            ops[source][operation.role] += amount
    busiest = sorted(ops.items(), key=lambda item: (-sum(item[1].values()), item[0]))[:_SOURCE_LINES]
    return [Line(source.file, source.line, *by_role.values()) for source, by_role in busiest]


def _gaps(launch: Launch, counted: Tally | None, by_level: dict[str, MemoryUse | None]) -> list[Missing]:
    gaps = []
    if counted is None:
        unknown = "ops by width and role, and so the roofline points, are unknown"
        if launch.once(executed_code):
            gaps.append(Missing(KEY, f"{unknown}: the report has no {metrics.THREADS_BY_PC.name}"))
        elif (by_pc := launch.action.metric_by_name(metrics.WARPS_BY_PC.name)) and by_pc.has_correlation_ids():
            reader = "sassline report --reader PATH_OF_THE_NCU_THAT_RECORDED_IT FILE"
            unread = Missing(KEY, f"{unknown}: this reader cannot disassemble the kernel's operands", reader)
            gaps.append(unread if launch.module else Missing(KEY, f"{unknown}: the report holds no code", COLLECT))
        else:
            gaps.append(Missing(KEY, f"{unknown}: the counts are by opcode, without operands", COLLECT))
    if absent := [
        limits.LEVEL_LABELS[name] for name, use in by_level.items() if not (use and use.peak_bytes_per_second)
    ]:
        gaps.append(
            Missing(
                KEY, f"the traffic or the peak of {' and '.join(absent)} is unknown: its counters were not collected"
            )
        )
    return gaps
