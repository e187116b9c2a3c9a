"""Advice that keeps more warps at work on an SM."""

import math

from sassline_core.advice.grids import reshaped, usual
from sassline_core.advice.kernel import ACCESSES, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.analyses.occupancy.changes import SPILLS_BELOW, Change, changes
from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.base.wording import listed, percent
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Shape, fit
from sassline_core.hardware.sm import REGISTER_STEP
from sassline_core.launch import residency
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch
from sassline_core.launch.traffic import WAVEFRONT_BYTES
from sassline_core.model.policies import ENOUGH, EVEN_WARPS, FREE_REGISTERS, WORKING_REGISTERS, WORTHWHILE_PCT
from sassline_core.sass.flow import Flow
from sassline_core.sass.loops import Loop
from sassline_core.sass.opcodes import LOAD
from sassline_core.sass.registers import access
from sassline_core.sass.syntax import FILES

_CUTS = {
    "threads": "{} threads a block",
    "registers": "at most {} registers, by __launch_bounds__",
    "shared_bytes": "at most {:,} shared bytes a block",
    "barriers": "at most {} barriers",
}


class Slots(Record):
    occupancy_pct: float
    new_occupancy_pct: float
    cuts: str
    threads: int | None = None
    new_threads: int | None = None
    registers: int | None = None
    new_registers: int | None = None
    shared_bytes: int | None = None
    new_shared_bytes: int | None = None
    barriers: int | None = None
    new_barriers: int | None = None

    def words(self, form: str | None) -> str:
        limiter = str(form).replace("_", " ")
        return f"Only {percent(self.occupancy_pct)} of an SM's warp slots are usable ({limiter})."


def _occupancy(kernel: Kernel) -> Proposal | None:
    shape, now = kernel.shape, fit(kernel.shape)
    if not now.limiters or shape.threads < WARP_SIZE or not can_gain(kernel):
        return None
    saved = {new: kernel.saving_pct(reshaped(kernel, new)) for new in _roomier(kernel)}
    if not saved or (most := max(saved.values())) <= 0:
        return None
    new = next(new for new, pct in saved.items() if pct >= ENOUGH * most)
    fields = ["threads"] if new.threads != shape.threads else [f for f in _CUTS if getattr(new, f) != getattr(shape, f)]
    cuts = [_CUTS[field].format(getattr(new, field)) for field in fields]
    values = {prefix + f: getattr(each, f) for f in fields for prefix, each in (("", shape), ("new_", new))}
    words = f"Use {listed(cuts)}" if cuts else "Leave cudaFuncAttributePreferredSharedMemoryCarveout unset"
    evidence = Slots(now.occupancy_pct, fit(new).occupancy_pct, words, **values)
    return Proposal(reshaped(kernel, new), evidence, now.limiters[0])


def can_gain(kernel: Kernel) -> bool:
    """From room for more blocks."""
    return kernel.grid.waves > 1 and not kernel.needs_its_buffers


def changed(kernel: Kernel, change: Change) -> Shape | None:
    """None if it would spill, or if it resizes a block whose shared memory would have to follow."""
    shape = kernel.shape._replace(carve_out_bytes=None)
    would_spill = change.registers and change.registers < kernel.launch.once(_least_registers)
    if would_spill or (change.threads and _least_shared(kernel)):
        return None
    fields = ("threads", "registers", "shared_bytes", "barriers")
    return shape._replace(**{field: new for field in fields if (new := getattr(change, field)) is not None})


def _roomier(kernel: Kernel) -> list[Shape]:
    """The shapes within reach that give an SM more warps, the smallest change first."""
    shape, sm, now = kernel.shape, kernel.shape.sm, fit(kernel.shape)
    free = shape._replace(carve_out_bytes=None)
    least = free._replace(
        registers=kernel.launch.once(_least_registers),
        shared_bytes=_least_shared(kernel),
        barriers=min(1, shape.barriers),
    )
    found = [free, usual(shape)]
    for blocks in range(now.blocks + 1, fit(least).blocks + 1):
        steps = range(shape.allocated_registers, 0, -REGISTER_STEP)
        registers = next((n for n in steps if fit(least._replace(registers=n)).blocks >= blocks), shape.registers)
        shared = sm.max_shared // blocks // sm.shared_step * sm.shared_step - sm.reserved_shared
        found.append(
            free._replace(
                registers=min(shape.registers, registers),
                shared_bytes=min(shape.shared_bytes, shared),
                barriers=min(shape.barriers, sm.barriers // blocks) if sm.barriers else shape.barriers,
            )
        )
    found += filter(None, (changed(kernel, change) for change in changes(shape)))
    return [new for new in found if fit(new).occupancy_pct > now.occupancy_pct]


def _least_registers(launch: Launch) -> int:
    """That are unlikely to cost spills. Code that never ran can spill for free. Use with `launch.once`."""
    kernel = launch.once(Kernel)
    used, held = kernel.shape.registers, 0
    if used > FREE_REGISTERS and (code := launch.once(executed_code)):
        ran = (line for line, warps in zip(code.listing.lines, code.warps, strict=True) if warps)
        used = min(used, len({register for line in ran for register in access(line).writes if register < FILES["UR"]}))
        held = _held_through(kernel, kernel.loop(code.warps.index(max(code.warps)))) + WORKING_REGISTERS
    return min(kernel.shape.registers, max(FREE_REGISTERS, held, math.ceil(SPILLS_BELOW * used)))


def _held_through(kernel: Kernel, loop: Loop | None) -> int:
    """The registers that a loop reads before it writes them, such as a tile's sums."""
    if loop is None:
        return 0
    flow, body = kernel.code.listing.once(Flow), set(loop.body)
    read = (register for at in body for register, value in flow.reads[at].items() if flow.writer[value] not in body)
    return sum(register < FILES["UR"] for register in set(read))


def _least_shared(kernel: Kernel) -> int:
    """What a block never writes can go. What it uses can be halved."""
    half = kernel.shape.shared_bytes // 2
    if not ACCESSES.is_met(kernel):
        return 0 if kernel.ran("STS", "ATOMS", "ST.") is False else half
    written = sum(each.ideal_wavefronts for each in kernel.accesses if each.kind != LOAD) * WAVEFRONT_BYTES
    return min(half, int(written / kernel.grid.blocks))


OCCUPANCY = Kind(
    "occupancy",
    "Low occupancy",
    "Registers, shared memory, barriers or the block's size limit the warps",
    f"The smallest cut that gives {ENOUGH:.0%} of the best saving [within reach](occupancy.md#whether-it-matters)",
    (),
    _occupancy,
    {
        None: Remedy(
            "{cuts}, for {new_occupancy_pct:.0f}%.",
            "Use smaller block sizes, fewer num_stages or a larger num_warps, for {new_occupancy_pct:.0f}%.",
        )
    },
)


class LiveWarps(Record):
    live_warps: float
    warps: int

    def words(self, form: str | None) -> str:
        return f"A block holds its slot with only {self.live_warps:.1f} of its {self.warps} warps left, on average."


def _uneven_warps(kernel: Kernel) -> Proposal | None:
    """A block holds its slot until its last warp ends.

    Only the pack's own set counts resident blocks. Without it, at worst every slot holds one throughout, and
    without the achieved occupancy too, that block has one warp left.
    """
    shape, now = kernel.shape, kernel.demand
    if not can_gain(kernel):
        return None
    activity = residency.read_activity(kernel.launch, shape)
    counted = activity and activity.resident_blocks
    blocks = counted or kernel.grid.slots_per_sm
    live = (activity.achieved_pct / 100 * shape.sm.warps / blocks if activity else 1) / shape.warps
    if live >= EVEN_WARPS:
        return None
    after = now.scaled(dict.fromkeys(now.latency, live / EVEN_WARPS))._replace(
        served_warps=now.served_warps * live / EVEN_WARPS
    )
    if not counted and kernel.saving_pct(after) >= WORTHWHILE_PCT:
        raise Unavailable("the report does not count resident blocks")
    return Proposal(after, LiveWarps(live * shape.warps, shape.warps), causes.UNEVEN_WARPS) if counted else None


UNEVEN_WARPS = Kind(
    "uneven_warps",
    "Uneven warps",
    f"Blocks hold their slots with under {EVEN_WARPS:.0%} of their warps left",
    "That many are live",
    (),
    _uneven_warps,
    {None: Remedy("Even out their work, or use smaller blocks.", condition="the work can be spread evenly")},
)
