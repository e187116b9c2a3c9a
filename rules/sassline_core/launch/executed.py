"""What one launch executed. A kernel is disassembled once, however often it was launched."""

from collections.abc import Sequence

from sassline_core.base.places import SourceLine
from sassline_core.base.records import Record
from sassline_core.hardware import metrics
from sassline_core.hardware.metrics import Metric
from sassline_core.launch.launch import Launch
from sassline_core.sass.listing import Listing

_REMEMBERED_INSTRUCTIONS = 200_000
_SAMPLED_INSTRUCTIONS = 8


class Executed(Record):
    listing: Listing
    warps: Sequence[int]
    """How often a warp reached each instruction, predicated off or not."""
    threads: Sequence[int] | None
    """Predicated-on threads; None in a report that counted only warps."""


class OpcodeCounts(Record):
    warps: dict[str, int]
    threads: dict[str, int] | None
    has_modifiers: bool = True


_listings: dict[object, Listing] = {}


def executed_code(launch: Launch) -> Executed | None:
    """None without per-PC counts, or where the reader cannot disassemble this chip. Use with `launch.once`."""
    warps = by_pc(launch, metrics.WARPS_BY_PC)
    if not any(warps.values()):
        return None
    listing = _listing(launch, tuple(sorted(warps)))
    if not any(instruction.opcode for instruction in listing.instructions):
        return None
    threads = by_pc(launch, metrics.THREADS_BY_PC)
    return Executed(
        listing,
        [warps[pc] for pc in listing.pcs],
        [threads.get(pc, 0) for pc in listing.pcs] if any(threads.values()) else None,
    )


def forget_older_listings() -> None:
    """All but the latest, for a host that knows it will not need them again."""
    for key in list(_listings)[:-1]:
        del _listings[key]


def opcode_counts(launch: Launch) -> OpcodeCounts | None:
    """The per-opcode metrics: no operands, but no need for a disassembler either."""
    if warps := launch.counts_by_name(metrics.WARPS_BY_OPCODE):
        return OpcodeCounts(warps, launch.counts_by_name(metrics.THREADS_BY_OPCODE))
    if warps := launch.counts_by_name(metrics.WARPS_BY_MNEMONIC):
        return OpcodeCounts(warps, None, has_modifiers=False)
    return None


def by_pc(launch: Launch, metric: Metric) -> dict[int, int]:
    found = launch.action.metric_by_name(metric.name)
    if found is None or not found.has_correlation_ids():
        return {}
    instances = range(found.num_instances())
    return dict(zip(map(found.correlation_ids().as_uint64, instances), map(found.as_uint64, instances), strict=True))


def _listing(launch: Launch, pcs: tuple[int, ...]) -> Listing:
    action = launch.action
    # A JIT can load other code under the same name at the same address. Some text tells them apart too, but the
    # reader disassembles anew for each launch that it is asked about.
    code = launch.module or tuple(map(action.sass_by_pc, pcs[:: len(pcs) // _SAMPLED_INSTRUCTIONS + 1]))
    key = (action.name(action.NameBase_MANGLED), launch.cc, launch.value(metrics.REGISTERS), pcs, code)
    listing = _listings.pop(key, None)
    if listing is None:
        lines = [(action.sass_by_pc(pc) or "").strip() for pc in pcs]
        infos = map(action.source_info, pcs)
        sources = [SourceLine(info.file_name(), info.line()) if info else None for info in infos]
        functions = action.metric_by_name("launch__function_pcs")
        entries = map(functions.as_uint64, range(functions.num_instances())) if functions else ()
        listing = Listing(launch.cc, pcs, lines, sources, entries)
        while _listings and sum(len(old.pcs) for old in _listings.values()) > _REMEMBERED_INSTRUCTIONS:
            del _listings[next(iter(_listings))]
    _listings[key] = listing
    return listing
