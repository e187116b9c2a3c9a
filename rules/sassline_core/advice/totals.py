"""The adapter for reports that have only totals, such as an export or a chip whose SASS cannot be read.

It writes a short listing that would give those totals, so that advice finds its flaws in the usual way.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from types import MappingProxyType

from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.count.mma import peaks
from sassline_core.hardware import units
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.metrics import THREADS_BY_PC, WARPS_BY_PC, stock
from sassline_core.launch import accesses, loads, pipelines, traffic
from sassline_core.launch.accesses import SECTORS_PER_LINE, Access
from sassline_core.launch.executed import Executed, executed_code
from sassline_core.launch.launch import Launch
from sassline_core.model import policies
from sassline_core.model.flow import sm_cycles
from sassline_core.sass import opcodes
from sassline_core.sass.listing import Listing

LED_BY_ONE_THREAD = ("SYNCS", "UTMA", "UBLK", "UTC", "ELECT", "NANOSLEEP")

_SECTORS = {
    space: [stock(f"l1tex__t_sectors_pipe_lsu_mem_{space}_op_{operation}.sum") for operation in ("ld", "st")]
    for space in ("global", "local")
}
_SHARED_WAVEFRONTS = stock("l1tex__data_pipe_lsu_wavefronts_mem_shared.sum")
_CONFLICTS = stock("l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum")
_SHARED_ATOMICS = stock("smsp__inst_executed_op_shared_atom.sum")
_SPILLS = stock("sass__inst_executed_register_spilling")
_ACTIVE_LANES = stock("smsp__thread_inst_executed_per_inst_executed.ratio")
_ACCESSING = ("LDG", "STG", "LDS", "LDL R0, [R1]", "LDL R0, [R2]")
"""The first lines of the listing: all loads, stores and shared accesses, then spills, then local arrays."""


class Counts(Record):
    code: Executed | None
    accesses: list[Access] | None
    stands_in: bool = False
    unsure: frozenset[str] = frozenset()
    """Causes that the totals only leave room for. They stay unchecked if that much would matter."""
    hidden: frozenset[str] = frozenset()
    """Causes that the totals cannot show at all."""
    forms: Mapping[str, str | None] = MappingProxyType({})
    """For causes whose form would be a guess, the one that says less."""


def counts(launch: Launch) -> Counts:
    """Use with `launch.once`."""
    code, found = launch.once(executed_code), launch.once(accesses.accesses)
    if code and code.threads:
        return Counts(code, found)
    try:
        ran: dict[str, float] = dict(mix.warps) if (mix := launch.once(pipelines.mix)) else _by_loads(launch)
    except Unavailable:
        return Counts(code, found, stands_in=code is None)
    lanes, hidden = _lanes(launch), frozenset(_hidden(launch))
    if code:  # counted by warp alone
        code = code._replace(threads=[int(count * lanes) for count in code.warps])
        return Counts(code, found, False, frozenset(_unsure(launch, None)), hidden)
    pooled, lines = None, dict.fromkeys(_ACCESSING, 0.0)
    with suppress(Unavailable):
        pooled = _pooled(launch, lines, ran)
    listing = Listing(launch.cc, range(len(lines) + len(ran)), [*lines, *ran])
    warps = [round(count) for count in (*lines.values(), *ran.values())]
    code = Executed(listing, warps, [round(count * lanes) for count in warps])
    forms = {"uncoalesced": None, "divergence": "average"}
    if launch.value(_SPILLS) is None:
        forms["local_memory"] = None
    return Counts(code, pooled, True, frozenset(_unsure(launch, pooled)), hidden, forms)


def _by_loads(launch: Launch) -> dict[str, float]:
    """Warp instructions by opcode, one for each pipe. What XU runs beside FP64 is taken to be conversions."""
    rates, busy = launch.once(pipelines.rates), _busy_cycles(launch)
    pipes = {"LOP3": ("alu", opcodes.ALU), "IMAD": ("fma", opcodes.FMA_HEAVY), "POPC": ("xu", opcodes.XU)}
    ran = {opcode: busy.get(unit, 0) * rates[pipe].lanes / WARP_SIZE for opcode, (unit, pipe) in pipes.items()}
    ran["DFMA"] = (
        busy.get("fp64", 0) * peak.ops_per_cycle / 2 / WARP_SIZE if (peak := peaks.float_peak(launch, "fp64")) else 0
    )
    ran["F2F"] = min(2 * ran["DFMA"], ran["POPC"])
    ran["POPC"] -= ran["F2F"]
    ran["DSETP"] = ran["DFMA"] / policies.ROUTINE_DOUBLES * _may_call_routines(launch)
    ran["LDG"] = sm_cycles(launch, launch.value(units.L1_REQUESTS) or 0) * launch.chip.memory.l1_requests
    return {**ran, "NOP": max(0.0, loads.instructions(launch) - sum(ran.values()))}


def _busy_cycles(launch: Launch) -> dict[str, float]:
    return {load.unit.key: sm_cycles(launch, load.pct) for load in launch.once(loads.loads)}


def _may_call_routines(launch: Launch) -> bool:
    """Such as `sin`, whose other instructions keep issue busier than the pipes that FP64 itself loads."""
    busy = _busy_cycles(launch)
    return busy.get("issue", 0) > max(busy.get("fp64", 0), busy.get("xu", 0))


def _lanes(launch: Launch) -> float:
    """On average. The pack's own totals cannot tell an inactive lane from one that is predicated off."""
    threads, warps = launch.value(THREADS_BY_PC), launch.value(WARPS_BY_PC)
    return launch.value(_ACTIVE_LANES) or (threads / warps if threads and warps else WARP_SIZE)


def _pooled(launch: Launch, lines: dict[str, float], ran: dict[str, float]) -> list[Access]:
    """One access for each of `_ACCESSING`. The instructions that they stand for move from `ran` to `lines`."""
    requested, sectors, ideal, local, wavefronts, fewest = _totals(launch)
    ideal, far = min(ideal, sectors), sectors + local
    # L1 passes every store on to L2. The side with more sectors is taken to have the excess.
    written = far and min(1.0, launch.need(traffic.L2_WRITE) / traffic.SECTOR_BYTES / far)
    stored = written * sectors
    ideal_stored = min(stored, max(ideal / 2, ideal - (sectors - stored)))
    found = []
    for at, (kind, share, least) in enumerate(
        ((opcodes.LOAD, 1 - written, ideal - ideal_stored), (opcodes.STORE, written, ideal_stored))
    ):
        blame = (share * sectors - least) / (sectors - ideal) if sectors > ideal else share
        touched = least / SECTORS_PER_LINE + blame * max(0.0, requested - ideal / SECTORS_PER_LINE)
        found.append(Access(at, kind, 0, 0, 0, touched, share * sectors, least, 0, 0, 0))
    found.append(Access(2, opcodes.LOAD, 0, 0, 0, 0, 0, 0, 0, wavefronts, min(fewest, wavefronts)))
    lines["LDS"] = sum(ran.pop(opcode) for opcode in list(ran) if opcode.startswith(("LDS", "STS"))) or 1
    # Without opcodes, each local access is taken to move a word for every thread.
    count = sum(ran.pop(opcode) for opcode in list(ran) if opcode.startswith(("LDL", "STL")))
    if not count and "LDG" in ran:
        count = min(local / SECTORS_PER_LINE, ran["LDG"] or local)
        ran["LDG"] = max(0.0, ran["LDG"] - count)
    spills = launch.value(_SPILLS)
    spilled = min(1.0, spills / count) if count and spills is not None else 1.0
    for at, share in ((3, spilled), (4, 1 - spilled)):
        lines[_ACCESSING[at]] = share * count
        for kind, part in ((opcodes.LOAD, 1 - written), (opcodes.STORE, written)):
            found.append(Access(at, kind, 0, 0, 0, 0, 0, 0, share * part * local, 0, 0))
    return found


def _totals(launch: Launch) -> list[float]:
    """Those of `accesses.METRICS`. The hardware's own counters give all but the ideal sectors, here taken as met."""
    if _knows_ideal_sectors(launch):
        return [launch.need(metric) for metric in accesses.METRICS]
    sectors, local = (sum(map(launch.need, _SECTORS[space])) for space in ("global", "local"))
    wavefronts = launch.need(_SHARED_WAVEFRONTS)
    return [sectors / SECTORS_PER_LINE, sectors, sectors, local, wavefronts, wavefronts - launch.need(_CONFLICTS)]


def _knows_ideal_sectors(launch: Launch) -> bool:
    """The stock bytes per sector are no substitute: they take a broadcast or a `cp.async` for waste."""
    return all(launch.value(metric) is not None for metric in accesses.METRICS)


def _hidden(launch: Launch) -> Iterator[str]:
    if not _knows_ideal_sectors(launch):
        yield "uncoalesced"
    if launch.value(_ACTIVE_LANES, THREADS_BY_PC) is None:
        yield "divergence"
    if not launch.once(pipelines.mix):
        pipes = {"double_precision": "fp64", "bit_counts": "xu"}
        yield from (cause for cause, unit in pipes.items() if unit not in _busy_cycles(launch))


def _unsure(launch: Launch, pooled: list[Access] | None) -> Iterator[str]:
    mix, busy = launch.once(pipelines.mix), _busy_cycles(launch)
    ran, has_atomics = tuple(mix.warps if mix else ()), bool(launch.value(units.SLICE_ATOMICS, units.L2_STAGES[2]))
    on_tensor_cores = busy.get("tensor", 0) > sm_cycles(launch, 100 * policies.TENSOR_SHARE)
    if "l2_slice" in busy and has_atomics:  # the excess sectors may be theirs
        yield "uncoalesced"
    if pooled:
        # Where nothing counts shared atomics, their sign is the global ones that would flush their sums.
        counted = sum(op.startswith(("ATOMS", "ATOM.")) for op in ran) if mix else launch.value(_SHARED_ATOMICS)
        is_slight = pooled[2].shared_wavefronts < policies.SURE_CONFLICTS * pooled[2].ideal_wavefronts
        if is_slight or (has_atomics if counted is None else counted):
            yield "bank_conflicts"
    is_copied = (launch.value(traffic.L2_READ) or 0) > 2 * accesses.loaded_bytes(launch)
    may_be_led = on_tensor_cores or is_copied or any(op.startswith(LED_BY_ONE_THREAD) for op in ran)
    if may_be_led or (launch.value(_ACTIVE_LANES) is None and _lanes(launch) >= policies.PREDICATED * WARP_SIZE):
        yield "divergence"
    if not mix:
        yield "bit_counts"
        if on_tensor_cores or _may_call_routines(launch):
            yield "double_precision"
