"""A launch as every kind of advice sees it, with the edits that they share."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

from sassline_core.advice import totals
from sassline_core.advice.proposal import Proposal
from sassline_core.base.errors import Unavailable
from sassline_core.base.records import Record
from sassline_core.count.mma.forms import FAMILIES
from sassline_core.count.mma.survey import survey
from sassline_core.hardware import metrics
from sassline_core.hardware.metrics import Metric
from sassline_core.launch import accesses, pipelines, stalls, traffic
from sassline_core.launch.accesses import Access
from sassline_core.launch.executed import Executed, executed_code
from sassline_core.launch.launch import Launch
from sassline_core.model import edits, fit, policies
from sassline_core.model.demand import GLOBAL_MEMORY, READS, TENSOR, Demand
from sassline_core.model.edits import Instructions
from sassline_core.model.trips import round_trips, waits
from sassline_core.sass.loops import Loop, Loops
from sassline_core.sass.sources import Loaded


class Kernel:
    """Use as `launch.once(Kernel)`."""

    def __init__(self, launch: Launch) -> None:
        self.launch, self.model = launch, launch.once(fit.model)
        self.demand, self.flow = self.model.demand, self.model.counted.flow
        self.shape, self.grid, self.warps = self.model.counted.shape, self.model.counted.grid, self.demand.warps
        self.counts = launch.once(totals.counts)
        """Of the code itself, or of what stands in for it."""

    @property
    def code(self) -> Executed:
        if self.counts.code is None:
            raise Unavailable("the report has no counts of instructions")
        return self.counts.code

    @property
    def accesses(self) -> list[Access]:
        return self.counts.accesses or []

    @property
    def wavefronts(self) -> float:
        """All that L1 counted, or 0."""
        counted = self.launch.once(traffic.levels).get("l1")
        return counted.bytes / traffic.WAVEFRONT_BYTES if counted else 0

    @property
    def loaded(self) -> Loaded:
        return self.code.listing.once(Loaded)

    @property
    def uses_mma(self) -> bool:
        ran = self.ran(*FAMILIES)
        return self.demand.busy.get(TENSOR, 0) > policies.TENSOR_SHARE * self.launch.seconds if ran is None else ran

    @property
    def copies_asynchronously(self) -> bool:
        return bool((trips := self.launch.once(round_trips)) and trips.asynchronous)

    @property
    def copies(self) -> dict[int, float]:
        """The executed instructions that start an asynchronous copy."""
        return self.executed(self.code.listing.once(waits).copies)

    @property
    def needs_its_buffers(self) -> bool:
        """It hides latency in shared stages and accumulators, which more warps on an SM would have to share."""
        return self.uses_mma or self.copies_asynchronously

    @cached_property
    def is_triton(self) -> bool:
        """Other compilers of Python mangle their kernels' names, or put their own in them."""
        action, code = self.launch.action, self.launch.once(executed_code)
        name = action.name(action.NameBase_MANGLED)
        is_python = code is not None and any(line.file.endswith(".py") for line in filter(None, code.listing.sources))
        return name.startswith("triton_") or (is_python and not name.startswith(("_Z", "kernel_cutlass")))

    def ran(self, *prefixes: str) -> bool | None:
        """Whether an opcode that starts so was executed."""
        mix = self.launch.once(pipelines.mix)
        return None if mix is None else any(count and f"{op}.".startswith(prefixes) for op, count in mix.warps.items())

    def executed(self, indices: Iterable[int]) -> dict[int, float]:
        warps = self.code.warps
        return {at: warps[at] for at in indices if warps[at]}

    def having(self, is_wanted: Callable[[str], bool]) -> dict[int, float]:
        """The executed instructions with such an opcode."""
        groups = self.code.listing.once(pipelines.by_opcode)
        return self.executed(at for opcode, found in groups.items() if is_wanted(opcode) for at in found)

    def loop(self, at: int) -> Loop | None:
        return self.code.listing.once(Loops).innermost(at)

    def entries(self, loop: Loop) -> float:
        """How often a warp entered it."""
        ways_in = self.code.listing.once(Loops).predecessors[loop.header]
        return min(self.code.warps[loop.header], sum(self.code.warps[block] for block in ways_in) or self.warps)

    def is_indirect(self, at: int) -> bool:
        """Whether an address comes from data that is loaded about as often, unlike a row's start in a sparse matrix."""
        return any(2 * self.code.warps[load] >= self.code.warps[at] for load in self.loaded.behind_address(at))

    def share_pct(self, counts: Iterable[float]) -> float:
        """Of all warp instructions."""
        return min(100.0, 100 * sum(counts) / self._slots["issue"])

    def saving_pct(self, demand: Demand) -> float:
        return 100 * (1 - demand.seconds / self.launch.seconds)

    def best(self, proposals: Iterable[Proposal]) -> Proposal | None:
        return min(proposals, key=lambda each: (each.demand or self.demand).seconds, default=None)

    def without(self, demand: Demand, removed: Mapping[int, float], added: Instructions = ()) -> Demand:
        """With so many executions of each of these instructions taken out, and with others put in."""
        fewer = [(self.code.listing.instructions[at].opcode, count) for at, count in removed.items()]
        return edits.replaced(demand, self._slots, self.launch.cc, fewer, added)

    def accessing(self, demand: Demand, after: Sequence[Access], fetched: float = 1.0) -> Demand:
        """With other accesses in place of `accesses`, and with that share of the reads from L2."""
        factors = edits.access_factors(self.flow, self.wavefronts, self.accesses, after, fetched)
        if self.counts.stands_in:  # then the round trips were estimated from the bytes read
            factors[GLOBAL_MEMORY] = factors[READS]
        return demand.scaled(factors)

    def relieved(self, demand: Demand, spared: Mapping[int, float]) -> Demand:
        """Waits that no counter explains lie where the samples are. Each instruction loses its share in `spared`."""
        factors = {}
        for term, blamed in self.blamed.items():
            took, explained = self.demand.latency[term], self.model.counted.demand.latency[term]
            if took > explained:
                share = sum(count * spared.get(at, 0) for at, count in blamed.items()) / sum(blamed.values())
                factors[term] = 1 - share * (1 - explained / took)
        return demand.scaled(factors)

    def unrolled(self, demand: Demand, obstacles: Iterable[int]) -> Demand:
        """Once these instructions are gone from their loops, the compiler issues the loads of those ahead."""
        waited, loops = self.blamed.get(GLOBAL_MEMORY, {}), set(filter(None, map(self.loop, obstacles)))
        share = sum(count for at, count in waited.items() if self.loop(at) in loops) / (sum(waited.values()) or 1)
        return demand.scaled({GLOBAL_MEMORY: 1 - share * (1 - 1 / policies.STEP)})

    @cached_property
    def blamed(self) -> dict[str, dict[int, float]]:
        """For each term of latency, its samples by the instruction that was waited for."""
        found: dict[str, dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for stall in self.model.samples.stalls if self.model.samples else ():
            if term := fit.TERM_OF_STALL.get(stalls.group_of(stall) or ""):
                found[term][stall.at if stall.waits_for is None else stall.waits_for] += stall.samples
        return dict(found)

    @cached_property
    def _slots(self) -> dict[str, float]:
        groups, warps = self.code.listing.once(pipelines.by_opcode), self.code.warps
        return edits.slots(((op, sum(map(warps.__getitem__, at))) for op, at in groups.items()), self.launch.cc)


class Need(Record):
    """Something that a report may lack."""

    name: str
    metrics: tuple[Metric, ...]
    is_met: Callable[[Kernel], object]


OPCODES = Need("totals", metrics.EXECUTED_CODE, lambda kernel: kernel.counts.code)
ACCESS_TOTALS = Need("totals", accesses.METRICS, lambda kernel: kernel.counts.accesses is not None)
MMAS = Need("totals", metrics.EXECUTED_CODE, lambda kernel: kernel.launch.once(survey))
CODE = Need("SASS", metrics.EXECUTED_CODE, lambda kernel: kernel.launch.once(executed_code))
ACCESSES = Need("SASS", accesses.METRICS, lambda kernel: kernel.launch.once(accesses.accesses) is not None)
