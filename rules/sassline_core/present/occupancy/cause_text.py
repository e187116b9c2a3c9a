"""Each run-time cause in words."""

from collections.abc import Callable

from sassline_core.analyses.occupancy.breakdown import Occupancy
from sassline_core.base.wording import counted, listed, percent
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import ceil_div
from sassline_core.hardware.sm import MAX_THREADS
from sassline_core.present.occupancy.limit_text import wave_count, waves


def _clusters(found: Occupancy) -> str:
    grid, held = found.grid, found.held
    evidence = (
        f"At most {counted(grid.slots / grid.cluster_size, 'cluster')} of {grid.cluster_size} can be resident:"
        f" {grid.slots:,} blocks, where {held.blocks * grid.sms:,} would fit unclustered."
        " ncu's theoretical occupancy leaves this out."
    )
    threads = ceil_div(held.blocks * found.shape.warps, grid.slots_per_sm) * WARP_SIZE
    if grid.slots_per_sm < held.blocks and threads <= MAX_THREADS:
        return f"{evidence} An SM takes {grid.slots_per_sm} clustered blocks, which fill it at {threads} threads each."
    return f"{evidence} A cluster must fit within one GPC, so smaller clusters leave less over."


def _small_grid(found: Occupancy) -> str:
    grid = found.grid
    idle = f", and {grid.sms - grid.blocks} of {grid.sms} SMs get none" * (grid.blocks < grid.sms)
    return f"The grid has {counted(grid.blocks, 'block')} where {grid.slots:,} fit at once{idle}."


def _tail(found: Occupancy) -> str:
    grid = found.grid
    if grid.waves > 1 and grid.last_wave < grid.slots:
        return (
            f"The last wave has {grid.last_wave:,} of {grid.slots:,} blocks, and nothing refills a slot once they have"
            f" started. {waves(grid)}"
        )
    return f"Even equal blocks do not end together, and after {wave_count(grid)} nothing refills their slots."


def _uneven_blocks(found: Occupancy) -> str:
    evidence = []
    if (cycles := found.activity and found.activity.cycles) and cycles.busiest:
        evidence.append(f"the average SM worked {percent(100 * cycles.active / cycles.busiest)} as long as the busiest")
    if (resident := found.resident_blocks) is not None:
        evidence.append(f"an active SM held {resident:.2f} of {counted(found.held.blocks, 'block')}")
    return f"Some blocks take longer than others, from more work or slower loads: {listed(evidence)}."


def _uneven_warps(found: Occupancy) -> str:
    shape = found.shape
    live = (found.achieved_pct or 0) / 100 * shape.sm.warps / (found.resident_blocks or 1)
    return (
        f"A resident block had {live:.2f} of its {shape.warps} warps left, on average: some end early, from less work"
        " or quicker loads, and a new block needs room for all its warps."
    )


def _launch_rate(found: Occupancy) -> str:
    grid, resident = found.grid, found.resident_blocks or 0
    cycles = found.activity and found.activity.cycles
    lifetime = resident * cycles.active * grid.sms / grid.blocks if cycles else 0
    return (
        f"A block lives for only {counted(lifetime, 'cycle')}, so slots empty faster than they are refilled: an active"
        f" SM held {resident:.2f} of {counted(found.held.blocks, 'block')}."
    )


TEXTS: dict[str, Callable[[Occupancy], str]] = {
    causes.CLUSTERS: _clusters,
    causes.SMALL_GRID: _small_grid,
    causes.TAIL: _tail,
    causes.UNEVEN_BLOCKS: _uneven_blocks,
    causes.UNEVEN_WARPS: _uneven_warps,
    causes.LAUNCH_RATE: _launch_rate,
}
