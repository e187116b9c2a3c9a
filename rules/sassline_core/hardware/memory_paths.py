"""How wide the paths from an SM to memory are, by generation.

Each rate is a counter's sum over its share of the peak, in reports of such GPUs (`make score-chips`).
"""

from sassline_core.base.records import Record


class MemoryPaths(Record):
    l1_requests: float
    """The warp instructions that L1 takes in a cycle."""
    port_bytes: int
    """What an SM's port takes from L2 in a cycle."""
    sectors_per_tag: int
    """L2's peak rate of sectors over its peak rate of tag look-ups."""


VOLTA = MemoryPaths(1, 32, 1)
TURING = GA10X = MemoryPaths(0.5, 32, 1)
GA100 = MemoryPaths(1, 64, 3)
ADA = GB202 = MemoryPaths(0.5, 32, 2)
HOPPER = GB100 = MemoryPaths(1, 128, 3)
