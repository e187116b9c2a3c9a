"""What a launch asks of the GPU. A change to the kernel is a function from one demand to another."""

import math
from collections.abc import Mapping

from sassline_core.base.records import Record
from sassline_core.hardware import costs
from sassline_core.model.curve import Curve, norm

LATENCY, LAUNCH_RATE = "latency", "launch_rate"

# The terms of latency.
GLOBAL_MEMORY, SHARED_MEMORY, BARRIERS = "global_memory", "shared_memory", "barriers"
DEPENDENCIES, FETCH = "dependencies", "instruction_fetch"

# What a load follows, where that is not simply the instructions of its unit.
WAVEFRONTS, REQUESTS, BLOCKS = "wavefronts", "requests", "blocks"
READS, SECTORS, LINES, PACKETS, ATOMICS = "reads", "sectors", "lines", "packets", "atomics"


class Part(Record):
    """Of a unit, whose load follows one quantity."""

    unit: str
    follows: str
    per_sm: bool


DRAM, SCATTERED_DRAM = Part("dram", "dram", False), Part("dram", LINES, False)
HOT_ATOMICS, TENSOR = Part("l2_slice", ATOMICS, False), Part("tensor", "tensor", True)


class Demand(Record):
    busy: Mapping[Part, float]
    """Seconds at the highest rate that each part reaches, were the work spread evenly over `sms`."""
    latency: Mapping[str, float]
    """By term: the seconds that warps would wait on an idle GPU, summed over all warps."""
    served_warps: float
    """The warps that wait while an SM's busiest unit serves one request."""
    turnover: float
    """The seconds from the end of a block's average warp to the start of the next block in its slot."""
    blocks: int
    warps_per_block: int
    blocks_per_sm: int
    sms: int
    fixed_seconds: float
    long_blocks: float = 0.0
    """The time of the blocks that run far longer than the others, over that of all blocks were they equal."""
    longest_order: float = 1.0

    @property
    def warps(self) -> int:
        return self.blocks * self.warps_per_block

    @property
    def service_seconds(self) -> float:
        """What warps wait for their SM's busiest unit, summed over all warps."""
        return self.served_warps * self.most(per_sm=True) * self.sms

    @property
    def curve(self) -> Curve:
        life = (sum(self.latency.values()) + self.service_seconds) / self.warps + self.turnover
        # Only the time spent waiting for global memory stretches as the shared units fill.
        waiting = self.latency[GLOBAL_MEMORY] / self.warps / life
        order = 1 / (waiting / costs.WAITING_ORDER + (1 - waiting) / costs.WORKING_ORDER)
        own, shared = self.most(per_sm=True) * self.sms / self.blocks, self.most(per_sm=False) / self.blocks
        curve = Curve(self.blocks, self.blocks_per_sm, life, own, shared, self.fixed_seconds, order, costs.SM_ORDER)
        longest = self.long_blocks and self.long_blocks * curve.even_seconds(self.sms)
        return curve._replace(longest_seconds=longest, longest_order=self.longest_order)

    @property
    def seconds(self) -> float:
        return self.curve.seconds(self.sms)

    def most(self, per_sm: bool) -> float:
        return max(took for part, took in self.busy.items() if part.per_sm == per_sm)

    def by_unit(self) -> dict[str, float]:
        found: dict[str, float] = {}
        for part, took in self.busy.items():
            found[part.unit] = max(found.get(part.unit, 0.0), took)
        return found

    def limits(self) -> dict[str, float]:
        """The seconds that each possible limit would take alone. An SM's units are those of the busiest SM."""
        found, uneven = self.by_unit(), norm(1.0, self.long_blocks, self.longest_order)
        for unit in {part.unit for part in self.busy if part.per_sm} - {LAUNCH_RATE}:
            found[unit] *= uneven / evenness(self.blocks, self.sms)
        return {**found, LATENCY: uneven * self.curve.scaled(sm=0, shared=0).even_seconds(self.sms)}

    def scaled(self, factors: Mapping[str, float]) -> "Demand":
        """With each load multiplied by the factor for what it follows, and each term of latency by its own."""
        return self._replace(
            busy={part: took * factors.get(part.follows, 1) for part, took in self.busy.items()},
            latency={term: took * factors.get(term, 1) for term, took in self.latency.items()},
        )

    def loaded(self, part: Part, seconds: float) -> "Demand":
        return self._replace(busy={**self.busy, part: self.busy.get(part, 0) + seconds})

    def regridded(self, blocks: float, warps_per_block: int = 0, blocks_per_sm: int = 0) -> "Demand":
        """The same work in other blocks. What is not given stays."""
        blocks, warps = max(1, round(blocks)), warps_per_block or self.warps_per_block
        return self.scaled({BLOCKS: blocks / self.blocks})._replace(
            blocks=blocks,
            warps_per_block=warps,
            blocks_per_sm=blocks_per_sm or self.blocks_per_sm,
            turnover=self.turnover * turnover_cycles(warps) / turnover_cycles(self.warps_per_block),
        )


def turnover_cycles(warps_per_block: int) -> float:
    return costs.REFILL_CYCLES + warps_per_block * costs.SLOWEST_WARP_CYCLES


def evenness(blocks: float, sms: int) -> float:
    """The average SM's share of equal blocks over the busiest one's."""
    return blocks / sms / math.ceil(blocks / sms)
