"""The smallest changes to a launch that raise its theoretical occupancy."""

from functools import lru_cache

from sassline_core.base.records import Record
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Shape, fit
from sassline_core.hardware.sm import MAX_THREADS, REGISTER_STEP

RESOURCES, CARVE_OUT, SMALLER_BLOCK, BEST_BLOCK = "resources", "carve_out", "smaller_block", "best_block"
SPILLS_BELOW = 0.75
"""A kernel that is cut to less than this share of the registers that it uses must be expected to spill."""

_BLOCK_SIZES = range(WARP_SIZE, MAX_THREADS + 1, WARP_SIZE)


class Change(Record):
    """A field that is None stays as it is."""

    kind: str
    blocks_per_sm: int
    theoretical_pct: float
    registers: int | None = None
    shared_bytes: int | None = None
    barriers: int | None = None
    carve_out_pct: int | None = None
    threads: int | None = None
    time_saved_pct: float | None = None


@lru_cache(maxsize=1024)
def changes(shape: Shape) -> tuple[Change, ...]:
    """Smallest first. Empty for a launch at 100%."""
    now = fit(shape)
    if not now.limiters:
        return ()
    best, smaller = _best_block(shape), _smaller_block(shape)
    found = (
        _carve_out(shape) or _resources(shape),
        smaller if smaller and smaller.threads != best.threads else None,
        best,
    )
    return tuple(change for change in found if change and change.theoretical_pct > now.occupancy_pct)


def _carve_out(shape: Shape) -> Change | None:
    free = fit(shape._replace(carve_out_bytes=None))
    if free.blocks <= fit(shape).blocks:
        return None
    enough = shape._replace(carve_out_bytes=free.blocks * shape.allocated_shared).shared_per_sm
    return Change(CARVE_OUT, free.blocks, free.occupancy_pct, carve_out_pct=100 * enough // shape.sm.max_shared)


def _resources(shape: Shape) -> Change | None:
    """Every resource in a tie has to give."""
    now, sm = fit(shape), shape.sm
    if causes.BLOCK_SIZE in now.limiters or causes.BLOCK_LIMIT in now.limiters:
        return None
    wanted = now.blocks + 1
    registers = shared = barriers = carve_out_pct = None
    if causes.SHARED_MEMORY in now.limiters and shape.carve_out_bytes not in (None, sm.max_shared):
        shape, carve_out_pct = shape._replace(carve_out_bytes=None), 100
        now = fit(shape)
    if causes.REGISTERS in now.limiters:
        fewer = range(shape.allocated_registers, 0, -REGISTER_STEP)
        registers = next(n for n in fewer if fit(shape._replace(registers=n)).limits[causes.REGISTERS] >= wanted)
        shape = shape._replace(registers=registers)
    if causes.SHARED_MEMORY in now.limiters:
        shared = sm.max_shared // wanted // sm.shared_step * sm.shared_step - sm.reserved_shared
        shape = shape._replace(shared_bytes=shared)
    if sm.barriers and causes.BARRIERS in now.limiters:
        barriers = sm.barriers // wanted
        shape = shape._replace(barriers=barriers)
    then = fit(shape)
    return Change(RESOURCES, then.blocks, then.occupancy_pct, registers, shared, barriers, carve_out_pct)


def _resized(kind: str, shape: Shape, threads: int) -> Change:
    then = fit(shape._replace(threads=threads))
    return Change(kind, then.blocks, then.occupancy_pct, threads=threads)


def _smaller_block(shape: Shape) -> Change | None:
    """The largest block of which one more fits."""
    blocks = fit(shape).blocks
    smaller = (_resized(SMALLER_BLOCK, shape, threads) for threads in reversed(_BLOCK_SIZES) if threads < shape.threads)
    return next((change for change in smaller if change.blocks_per_sm > blocks), None)


def _best_block(shape: Shape) -> Change:
    """Of the sizes with the highest occupancy, the nearest to the present one."""
    nearest_first = sorted(_BLOCK_SIZES, key=lambda threads: abs(threads - shape.threads))
    resized = (_resized(BEST_BLOCK, shape, threads) for threads in nearest_first)
    return max(resized, key=lambda change: change.theoretical_pct)
