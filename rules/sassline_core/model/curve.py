"""A launch's time on any number of SMs, from what one of its blocks costs."""

import math
from collections.abc import Callable

from sassline_core.base.records import Record

_HALVINGS = 10


class Curve(Record):
    """Limits combine as norms, whose orders set how sharp the knees are. Defaults serve curves saved without them."""

    blocks: int
    blocks_per_sm: int
    block_seconds: float
    """A block's life on an idle GPU. With `blocks_per_sm` it sets the bytes that an SM keeps in flight."""
    sm_seconds: float
    """How long a block occupies the busiest unit of its SM."""
    shared_seconds: float
    """How long it occupies the busiest unit that all SMs share."""
    fixed_seconds: float
    """Starting and ending the launch."""
    queueing_order: float = 2.25
    """Of the knee at which the shared units take over."""
    sm_order: float = 7.0
    """The same for an SM's own units."""
    longest_seconds: float = 0.0
    """Of the blocks that run far longer than the others, which more SMs do not shorten."""
    longest_order: float = 1.0
    """A long block that starts first hides the others, and one that starts last adds to them."""

    def seconds(self, sms: int) -> float:
        return self.fixed_seconds + norm(self.even_seconds(sms), self.longest_seconds, self.longest_order)

    def even_seconds(self, sms: int) -> float:
        """Of equal blocks, in whole waves."""
        waves, rest = divmod(self.blocks, sms * self.blocks_per_sm)
        full = waves * self._wave(sms * self.blocks_per_sm, sms) if waves else 0.0
        return full + (self._wave(rest, sms) if rest else 0.0)

    def scaled(self, block: float = 1.0, sm: float = 1.0, shared: float = 1.0) -> "Curve":
        costs = (self.block_seconds * block, self.sm_seconds * sm, self.shared_seconds * shared)
        return Curve(self.blocks, self.blocks_per_sm, *costs, *self[5:])

    def _wave(self, blocks: int, sms: int) -> float:
        waiting = norm(self.block_seconds, blocks * self.shared_seconds, self.queueing_order)
        return norm(waiting, math.ceil(blocks / sms) * self.sm_seconds, self.sm_order)


def norm(first: float, second: float, order: float) -> float:
    """A maximum with a rounded knee: the lower the order, the sooner two limits add up."""
    return math.pow(first**order + second**order, 1 / order) if second else first


def root(rising: Callable[[float], float], low: float, high: float) -> float:
    """Where `rising` passes 0, or the nearer end. The last step interpolates, so that the result varies smoothly."""
    below, above = rising(low), rising(high)
    if below >= 0 or above <= 0:
        return low if below >= 0 else high
    for _ in range(_HALVINGS):
        middle = math.sqrt(low * high)
        if (value := rising(middle)) < 0:
            low, below = middle, value
        else:
            high, above = middle, value
    return low + (high - low) * below / (below - above)
