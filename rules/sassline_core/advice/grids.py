"""Advice on how a launch is cut into blocks."""

import math

from sassline_core.advice.kernel import Kernel
from sassline_core.advice.memory import coalesced, is_scattered
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.base.wording import counted, percent
from sassline_core.hardware import costs
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.occupancy.calculator import Shape, fit
from sassline_core.launch.accesses import Access
from sassline_core.launch.traffic import SECTOR_BYTES
from sassline_core.model import policies
from sassline_core.model.demand import BLOCKS, WAVEFRONTS, Demand, evenness
from sassline_core.sass.opcodes import GLOBAL_ACCESSES


def reshaped(kernel: Kernel, shape: Shape) -> Demand:
    """The same warps, in blocks of another shape."""
    now = kernel.demand
    per_sm = fit(shape).blocks if now.blocks_per_sm == fit(kernel.shape).blocks else now.blocks_per_sm
    return now.regridded(kernel.warps / shape.warps, shape.warps, max(1, per_sm))


def with_threads(shape: Shape, threads: int) -> Shape:
    """Shared memory is taken to grow with the block."""
    return shape._replace(threads=threads, shared_bytes=shape.shared_bytes * threads // shape.threads)


def usual(shape: Shape) -> Shape:
    """The largest of the usual blocks that leaves an SM as many warps."""
    sizes = (with_threads(shape, threads) for threads in policies.USUAL_THREADS)
    return next((new for new in sizes if fit(new).occupancy_pct >= fit(shape).occupancy_pct), shape)


def is_small(kernel: Kernel) -> bool:
    """Otherwise every SM has about as many warps as it can use, and what is uneven is a tail."""
    grid = kernel.grid
    return grid.waves < 1 and (grid.blocks <= grid.sms or grid.waves <= 0.5)


class Blocks(Record):
    blocks: int
    sms: int
    blocks_per_wave: int
    new_blocks: int

    def words(self, form: str | None) -> str:
        held = f", which hold {self.blocks_per_wave:,}" * (self.new_blocks > self.sms)
        return f"The grid has {counted(self.blocks, 'block')} for {self.sms} SMs{held}."


def _small_grid(kernel: Kernel) -> Proposal | None:
    """Threads that loop over memory can share out their loop. Others can only be spread over more SMs."""
    if not is_small(kernel):
        return None
    grid, items = kernel.grid, _items_per_thread(kernel)
    rows = _rows(kernel) if items >= WARP_SIZE else []
    now = coalesced(kernel, rows) if rows else kernel.demand
    wanted = max(grid.blocks, grid.sms) if kernel.needs_its_buffers else grid.slots
    blocks = min(grid.blocks * items, wanted)
    cuts = [cut for cut in range(1, now.warps_per_block + 1) if now.warps_per_block % cut == 0]
    each = [now.regridded(blocks * cut, now.warps_per_block // cut, now.blocks_per_sm * cut) for cut in cuts]
    fastest = min(option.seconds for option in each)
    after = next(
        option for option in each if blocks >= wanted or option.seconds <= fastest * (1 + policies.WORTHWHILE_PCT / 100)
    )
    # Threads that meet at a barrier share a result, and the parts of that take another launch to join.
    if items >= 2 and kernel.ran("BAR"):
        after = after._replace(fixed_seconds=2 * now.fixed_seconds)
    evidence = Blocks(grid.blocks, grid.sms, grid.slots, after.blocks)
    if rows:
        return Proposal(after, evidence, "rows", {a.at: a.sectors for a in rows}, 0, kernel.having(bool))
    return Proposal(after, evidence, "spread" if items < 2 else "split")


def _rows(kernel: Kernel) -> list[Access]:
    """The accesses by which each thread walks a row of its own, if most sectors are theirs. L1 or L2 then holds the
    rest of each sector until it is used, so DRAM moves far less than is asked for."""
    if kernel.counts.stands_in or kernel.flow.dram is None:
        return []
    apart = (a for a in kernel.accesses if is_scattered(a) and a.sectors >= policies.ABOUT_AS_MUCH * a.threads)
    found = [a for a in apart if kernel.loop(a.at) and not kernel.is_indirect(a.at)]
    sectors = sum(a.sectors for a in found)
    are_most = 2 * sectors > sum(a.sectors for a in kernel.accesses)
    return found if are_most and policies.WASTEFUL * kernel.flow.dram < sectors * SECTOR_BYTES else []


def _items_per_thread(kernel: Kernel) -> float:
    if kernel.counts.stands_in:
        return max(1.0, (kernel.flow.dram or kernel.flow.read) / (2 * policies.BYTES_PER_TRIP) / kernel.warps)
    counts = [
        count / kernel.warps for count in kernel.having(lambda op: op.partition(".")[0] in GLOBAL_ACCESSES).values()
    ]
    # An unrolled loop has a copy of its accesses for each item, of which two are taken to be one item's.
    return max(*counts, sum(counts) / 2) if counts and max(counts) > 1 else 1.0


SMALL_GRID = Kind(
    "small_grid",
    "Small grid",
    "SMs without a block, or at most half a wave",
    "Threads that loop over memory share out their loop, and pay for a second launch if they meet at a barrier. "
    "Other blocks are only split",
    (),
    _small_grid,
    {
        "split": Remedy(
            "Split the work into {new_blocks:,} blocks or more.",
            "Launch {new_blocks:,} programs or more: use smaller block sizes, or split the loop over a grid axis.",
            "threads can share out their loop",
        ),
        "rows": Remedy(
            "Give each thread's row to a warp or a block, with adjacent threads on adjacent elements, for "
            "{new_blocks:,} blocks or more.",
            "Launch {new_blocks:,} programs or more, each on adjacent elements of fewer rows.",
            "threads can share out their loop",
        ),
        "spread": Remedy(
            "Use smaller blocks, so that every SM gets some, or run other kernels beside this one.",
            "Use smaller block sizes and a smaller num_warps, so that every SM gets a program.",
        ),
    },
)


class Waves(Record):
    waves: float
    blocks_per_wave: int
    busiest_sm_ratio: float

    def words(self, form: str | None) -> str:
        first = {
            causes.TAIL: f"The grid is {self.waves:,.2f} waves of {self.blocks_per_wave:,} blocks, and",
            causes.UNEVEN_BLOCKS: "Some blocks take longer than others:",
            causes.CLUSTERS: f"Clusters let only {self.blocks_per_wave:,} blocks be resident, and",
        }
        return f"{first[str(form)]} the busiest SM has {self.busiest_sm_ratio:.2f} times the average work."


def _tail(kernel: Kernel) -> Proposal | None:
    grid, now, imbalance = kernel.grid, kernel.demand, kernel.model.counted.imbalance
    if is_small(kernel):
        return None
    in_waves = now.sms * (
        now.blocks_per_sm * math.ceil(grid.waves) if grid.waves > 1 else math.ceil(grid.blocks / now.sms)
    )
    after = now.regridded(in_waves)._replace(long_blocks=0.0)
    drain = costs.DRAIN_WAVES / max(1, grid.waves) * (after.seconds - now.fixed_seconds)
    even = evenness(grid.blocks, grid.sms)
    form = causes.UNEVEN_BLOCKS if 1 - 1 / imbalance > 1 - even + policies.UNEVEN_BLOCKS else causes.TAIL
    if grid.slots < grid.sms * fit(kernel.shape).blocks and grid.cluster_size:
        form = causes.CLUSTERS
    evidence = Waves(grid.waves, grid.slots, imbalance / even)
    return Proposal(after._replace(fixed_seconds=now.fixed_seconds + drain), evidence, form)


TAIL = Kind(
    "tail",
    "Tail",
    "A partial wave, uneven blocks, or SMs that clusters leave over",
    "Even work on all SMs",
    (),
    _tail,
    {
        causes.TAIL: Remedy(
            "Use more and shorter blocks, or a multiple of {blocks_per_wave:,}.",
            "Use smaller block sizes, or launch a multiple of {blocks_per_wave:,} programs that loop over the tiles.",
        ),
        causes.UNEVEN_BLOCKS: Remedy(
            "Split the long ones, start them first, or let blocks take work from a queue.",
            "Split the long programs, or order the program ids so that they start first.",
            "the blocks can be made equal",
        ),
        causes.CLUSTERS: Remedy("Use smaller clusters, which leave less of a GPC over.", "Use a smaller num_ctas."),
    },
)


class Threads(Record):
    blocks: int
    threads: int
    new_threads: int
    idle_lanes_pct: float | None = None

    def words(self, form: str | None) -> str:
        threads = counted(self.threads, "thread")
        if self.idle_lanes_pct is None:
            return f"The GPU cannot start {counted(self.blocks, 'block')} of {threads} as fast as they end."
        return f"Blocks of {threads} leave {percent(self.idle_lanes_pct)} of the lanes unused."


def _partial_warps(kernel: Kernel) -> Proposal | None:
    """The same threads in full warps. Those that loop over memory then share out their loop among the freed slots."""
    shape, grid, now = kernel.shape, kernel.grid, kernel.demand
    if not shape.threads % WARP_SIZE:
        return None
    whole, threads = usual(shape), grid.blocks * shape.threads
    if whole.threads % WARP_SIZE or threads < grid.sms * whole.threads:
        whole = shape._replace(threads=max(1, shape.threads // WARP_SIZE) * WARP_SIZE)
    blocks = math.ceil(threads / whole.threads)
    left = min(1.0, blocks * whole.warps / kernel.warps)
    by_warp = {part.follows for part in now.busy if part.per_sm and part.unit != "sm_port"} - {BLOCKS}
    factors = dict.fromkeys((*by_warp, *now.latency), left)
    if kernel.accesses and kernel.accesses[0].requests:  # a request that spans lines keeps its wavefronts
        asked = sum(max(a.far_lines, a.shared_wavefronts) for a in kernel.accesses)
        factors[WAVEFRONTS] = max(left, sum(a.ideal_sectors for a in kernel.accesses) / 4 / asked)
    blocks = max(blocks, min(int(blocks * _items_per_thread(kernel)), grid.sms * fit(whole).blocks))
    evidence = Threads(grid.blocks, shape.threads, whole.threads, 100 * (1 - shape.threads / shape.warps / WARP_SIZE))
    return Proposal(reshaped(kernel, whole).scaled(factors).regridded(blocks), evidence)


PARTIAL_WARPS = Kind(
    "partial_warps",
    "Partial warps",
    "The block is no multiple of 32",
    "The same work in full warps, on a full grid if threads loop over memory",
    (),
    _partial_warps,
    {None: Remedy("Fill whole warps: use {new_threads} threads a block, and enough blocks for every SM.")},
)


def _short_blocks(kernel: Kernel) -> Proposal | None:
    """Blocks so small that an SM cannot hold its warps get the same change, as low occupancy."""
    shape, larger = kernel.shape, usual(kernel.shape)
    if shape.threads % WARP_SIZE or larger.threads <= shape.threads or fit(shape).limiters:
        return None
    return Proposal(reshaped(kernel, larger), Threads(kernel.grid.blocks, shape.threads, larger.threads))


SHORT_BLOCKS = Kind(
    "short_blocks",
    "Short blocks",
    "Blocks end faster than the GPU starts them",
    "Blocks of 256 threads",
    (),
    _short_blocks,
    {
        None: Remedy(
            "Use {new_threads} threads a block, or give each more work in a grid-stride loop.",
            "Use a larger block size, with a larger num_warps.",
        )
    },
)
