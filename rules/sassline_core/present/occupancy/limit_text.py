"""Theoretical occupancy in words: what limits it, and what would raise it."""

from sassline_core.analyses.occupancy import changes
from sassline_core.analyses.occupancy.changes import Change
from sassline_core.base.wording import counted, listed
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Fit, Grid, Shape, warps_by_registers
from sassline_core.hardware.sm import KIB, REGISTERS_PER_SM
from sassline_core.present.findings import Table

LABELS = {
    causes.REGISTERS: "registers",
    causes.SHARED_MEMORY: "shared memory",
    causes.BARRIERS: "barriers",
    causes.BLOCK_LIMIT: "block limit",
    causes.BLOCK_SIZE: "block size",
    causes.CLUSTERS: "clusters",
    causes.SMALL_GRID: "small grid",
    causes.TAIL: "tail",
    causes.UNEVEN_BLOCKS: "uneven blocks",
    causes.UNEVEN_WARPS: "uneven warps",
    causes.LAUNCH_RATE: "launch rate",
    causes.UNEXPLAINED: "unexplained",
    causes.LAUNCH_OVERHEAD: "launch overhead",
}


def exact(pct: float) -> str:
    """As ncu prints occupancy, without the zeros."""
    return f"{round(pct, 2):g}%"


def limiter_names(held: Fit) -> str:
    names = listed([LABELS[cause] for cause in held.limiters])
    return f"{names} (tied)" if len(held.limiters) > 1 else names


def theoretical_formula(shape: Shape, held: Fit) -> str:
    return (
        f"{counted(held.blocks, 'block')} x {counted(shape.warps, 'warp')} / {shape.sm.warps} warps per SM"
        f" = {exact(held.occupancy_pct)}"
    )


def limit(shape: Shape, held: Fit) -> str:
    """Why one more block does not fit."""
    sentences = [_reason(cause, shape, held) for cause in held.limiters]
    if spare := -shape.threads % WARP_SIZE:
        sentences.append(
            f"{counted(shape.threads, 'thread')} leave {counted(spare, 'lane')} of the last warp unused, which"
            " occupancy does not show."
        )
    return " ".join(sentences)


def _reason(cause: str, shape: Shape, held: Fit) -> str:
    sm, blocks = shape.sm, counted(held.blocks, "block")
    if cause == causes.REGISTERS:
        rounded = f", allocated as {shape.allocated_registers}," * (shape.allocated_registers != shape.registers)
        warps = warps_by_registers(shape.allocated_registers)
        return f"{shape.registers} registers per thread{rounded} leave room for {warps} warps: {blocks}."
    if cause == causes.SHARED_MEMORY:
        reserved = f" and {sm.reserved_shared:,} that the driver reserves" * bool(sm.reserved_shared)
        rounded = f", allocated as {shape.allocated_shared:,}," * (
            shape.allocated_shared != shape.shared_bytes + sm.reserved_shared
        )
        room = f"the SM's {sm.max_shared // KIB} KiB"
        if shape.shared_per_sm < sm.max_shared:
            room = f"a carve-out of {shape.shared_per_sm // KIB} KiB, out of {room}"
        return f"{shape.shared_bytes:,} shared bytes per block{reserved}{rounded} leave room for {blocks} in {room}."
    if cause == causes.BARRIERS:
        return f"{counted(shape.barriers, 'barrier')} per block, of the SM's {sm.barriers}, leave room for {blocks}."
    if cause == causes.BLOCK_LIMIT:
        return f"An SM holds at most {blocks}, too few to fill it at {counted(shape.warps, 'warp')} each."
    if cause == causes.BLOCK_SIZE:
        spare = sm.warps - held.blocks * shape.warps
        return f"Blocks of {shape.warps} warps leave {spare} of the SM's {sm.warps} slots over, too few for another."
    return f"ncu allows {blocks} where the launch's resources allow {min(held.limits.values())}, and does not say why."


def limit_table(shape: Shape, held: Fit) -> Table:
    sm = shape.sm
    use = {
        causes.REGISTERS: (shape.allocated_registers * WARP_SIZE * shape.warps, REGISTERS_PER_SM, "registers"),
        causes.SHARED_MEMORY: (shape.allocated_shared, shape.shared_per_sm, "shared bytes"),
        causes.BARRIERS: (shape.barriers, sm.barriers, "barriers"),
        causes.BLOCK_LIMIT: (1, sm.blocks, "block slots"),
        causes.BLOCK_SIZE: (shape.warps, sm.warps, "warp slots"),
    }
    rows = tuple(
        (name, f"{need:,}", f"{room:,}", str(held.limits[cause]), "yes" * (cause in held.limiters))
        for cause, (need, room, name) in use.items()
        if cause in held.limits
    )
    return Table("Blocks per SM", ("Resource", "Per block", "Per SM", "Blocks", "Limits"), rows)


def advice(change: Change, shape: Shape) -> str:
    """What to write, and the occupancy that it gives."""
    outcome = f"{counted(change.blocks_per_sm, 'block')} per SM, {exact(change.theoretical_pct)}"
    if change.kind == changes.CARVE_OUT:
        return (
            f"Set cudaFuncAttributePreferredSharedMemoryCarveout to {change.carve_out_pct}, or not at all: {outcome}."
        )
    if change.threads:
        best = " (the best size)" * (change.kind == changes.BEST_BLOCK)
        proviso = ", if a block's shared memory stays as it is" * (shape.shared_bytes > 0)
        return f"Use {change.threads} threads per block{best}: {outcome}{proviso}."
    cuts = []
    if change.registers:
        cuts.append(f"{change.registers} registers, with __launch_bounds__({shape.threads}, {change.blocks_per_sm})")
    if change.shared_bytes is not None:
        cuts.append(f"{change.shared_bytes:,} shared bytes ({shape.shared_bytes - change.shared_bytes:,} fewer)")
    if change.barriers:
        cuts.append(f"{counted(change.barriers, 'barrier')} (ids below {change.barriers})")
    carve_out = f", with a carve-out of {change.carve_out_pct}%" * bool(change.carve_out_pct)
    spills = " So deep a cut is likely to spill." * bool(
        change.registers and change.registers < changes.SPILLS_BELOW * shape.registers
    )
    return f"Use at most {', and '.join(cuts)}{carve_out}: {outcome}.{spills}"


def waves(grid: Grid) -> str:
    sizes = listed([f"{blocks:,}" for blocks in grid.whole_waves], "or")
    size = f"{wave_count(grid)} of {counted(grid.slots, 'block')} on {counted(grid.sms, 'SM')}"
    return f"The grid is {size}." + f" A grid of {sizes} would fill whole waves." * (grid.last_wave < grid.slots)


def wave_count(grid: Grid) -> str:
    """With as many digits as it takes to show a partial wave."""
    if grid.last_wave == grid.slots:
        return counted(grid.waves, "wave")
    digits = next(digits for digits in range(2, 12) if round(grid.waves, digits) % 1)
    return f"{grid.waves:,.{digits}f} waves"
