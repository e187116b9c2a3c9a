"""Advice on loops that wait for each load before they work on it."""

from sassline_core.advice.kernel import CODE, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.base.wording import percent
from sassline_core.hardware.chips import Trait
from sassline_core.model.demand import BARRIERS, GLOBAL_MEMORY, WAVEFRONTS, Demand
from sassline_core.model.policies import STEP
from sassline_core.model.trips import waits
from sassline_core.sass.flow import Flow
from sassline_core.sass.loops import Loop
from sassline_core.sass.opcodes import COPY_ENGINES, FAR_LOADS, TENSOR


class Waiting(Record):
    waiting_pct: float
    loads_in_flight: int | None
    new_loads_in_flight: int | None

    def words(self, form: str | None) -> str:
        share = f"Warps spend {percent(self.waiting_pct)} of their time waiting for"
        if self.loads_in_flight is None:
            return f"{share} a loop's asynchronous copies."
        return f"{share} a loop's loads, with {self.loads_in_flight} in flight."


def _pipelining(kernel: Kernel) -> Proposal | None:
    """The loads of later iterations are issued early, so that their waits overlap."""
    code, flow, stalled = kernel.code, kernel.code.listing.once(Flow), kernel.model.stalled
    batches = code.listing.once(waits).far
    trips = {batch[-1]: float(max(code.warps[at] for at in batch)) for batch in batches}
    waited = kernel.blamed.get(GLOBAL_MEMORY) or ({} if kernel.copies_asynchronously else trips)
    places = {at: count for at, count in waited.items() if count and _can_run_ahead(kernel, at)}
    if not places:
        return None
    main, share = max(places, key=places.__getitem__), sum(places.values()) / sum(waited.values())
    loop = kernel.loop(main)
    iterations = code.warps[loop.header] / kernel.entries(loop) if loop else 1
    if flow.accesses[main].base in COPY_ENGINES:
        if 4 * kernel.shape.shared_bytes > 3 * kernel.shape.sm.max_shared:  # no room for another stage
            return None
        form, times, now = "stages", 2.0, None
    else:
        now = next((len(batch) for batch in batches if main in batch), 1)
        is_staged = any(flow.accesses[at].base == "STS" for at in flow.consumers(main))
        form, times = "copies" if is_staged else "unroll", min(iterations, 2 if is_staged or now > 2 else STEP)
    left = 1 - share * (1 - 1 / times)
    # At the loop's barriers, warps wait for each other's loads.
    demand = kernel.demand.scaled({GLOBAL_MEMORY: left, BARRIERS: 1 if form == "unroll" else left})
    if form == "copies" and Trait.ASYNC_COPIES in kernel.launch.chip.traits:
        demand = _as_copies(kernel, demand, set(map(kernel.loop, places)))
    modelled = kernel.demand.latency[GLOBAL_MEMORY] / kernel.warps / kernel.demand.curve.block_seconds
    evidence = Waiting(100 * share * (stalled or {}).get("memory", modelled), now, now and round(now * times))
    return Proposal(demand, evidence, form, places, 0)


def _as_copies(kernel: Kernel, demand: Demand, loops: set[Loop | None]) -> Demand:
    """`cp.async` passes no register on its way to shared memory, and so takes next to none of L1's wavefronts."""
    flow = kernel.code.listing.once(Flow)
    loads = {a.at for a in kernel.accesses if a.sectors and not a.writes and kernel.loop(a.at) in loops}
    stores = kernel.executed(at for at in flow.consumers(*loads) if flow.accesses[at].base == "STS")
    staging = {*stores, *loads.intersection(flow.feeding(*stores))}
    spared = sum(a.lines + a.ideal_wavefronts for a in kernel.accesses if a.at in staging)
    return kernel.without(demand, stores).scaled({WAVEFRONTS: 1 - spared / (max(spared, kernel.wavefronts) or 1)})


def _can_run_ahead(kernel: Kernel, at: int) -> bool:
    """A load in a loop that repeats, unless its address comes from a chain of loads, as in a linked list."""
    loop, mnemonic = kernel.loop(at), kernel.code.listing.instructions[at].mnemonic
    if loop is None or mnemonic.startswith("ATOM") or (mnemonic not in FAR_LOADS and mnemonic not in COPY_ENGINES):
        return False
    if (
        kernel.uses_mma and mnemonic in FAR_LOADS and not _holds_mmas(kernel, loop)
    ):  # an epilogue has nothing to overlap
        return False
    chained = (load for load in kernel.loaded.behind_address(at) if kernel.loop(load) is loop)
    is_chained = any(kernel.loop(first) is loop for load in chained for first in kernel.loaded.behind_address(load))
    return not is_chained and kernel.code.warps[loop.header] >= 2 * kernel.entries(loop)


def _holds_mmas(kernel: Kernel, loop: Loop) -> bool:
    """Or lies in a loop that does, as one that copies a tile."""
    each = kernel.code.listing.once(Flow).accesses
    return any(each[at].opcode.kind == TENSOR for at in (loop.parent or loop).body)


_INDEPENDENT = "an iteration's loads do not depend on the one before"
PIPELINING = Kind(
    "pipelining",
    "No pipelining",
    "Warps stall on a loop's global loads, cp.async or TMA, and shared memory has room for another stage",
    f"Those waits, and the barriers behind them, overlap two or {STEP} at a time",
    (CODE,),
    _pipelining,
    {
        "unroll": Remedy(
            "Unroll the loop to issue {new_loads_in_flight} loads before using any, or load an iteration ahead.",
            "Use a larger block in the loop, or give tl.range a num_stages of 3 or 4.",
            _INDEPENDENT,
        ),
        "copies": Remedy(
            "Double-buffer the tile: fetch the next one while working on this, by cp.async or TMA from Ampere on.",
            "Set num_stages to 3 or 4.",
            _INDEPENDENT,
        ),
        "stages": Remedy("Add stages to the pipeline, so that more copies are in flight.", "Raise num_stages."),
    },
    is_rewrite=True,
)
