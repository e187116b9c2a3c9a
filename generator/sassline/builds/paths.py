"""The instructions of one iteration of a loop, along the usual path."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from sassline_core.sass.flow import Flow
from sassline_core.sass.graph import Graph
from sassline_core.sass.listing import Listing
from sassline_core.sass.loops import Loop, Loops

# At a fork the usual way is the longer one, but for the compiler's slow paths. They count as so much shorter.
_CALL = 16
"""A call with little but moves around it is the slow path of a division or a root."""
_RARE = 10_000
"""The fallback for a diverged warp, and the loop over a local array that reduces a huge angle."""


@dataclass(frozen=True)
class Iteration:
    loop: Loop
    back: int
    """The jump back, whose source line is that of the loop's head."""
    times: Counter[int]
    """How often each instruction runs, those of called functions included. An inner loop runs once."""
    is_whole: bool
    """False if it calls code that is not at hand."""


class Paths:
    def __init__(self, listing: Listing) -> None:
        self._listing, self._graph, self._loops = listing, listing.once(Graph), listing.once(Loops)
        self._called: dict[int, tuple[Counter[int], bool]] = {}

    def iterations(self) -> list[Iteration]:
        """Of the kernel's own loops, in address order."""
        own = (loop for loop in self._loops.all if loop.function == 0)
        found = []
        for loop in sorted(own, key=lambda loop: (loop.blocks[0], loop.depth)):
            path = self._usual(loop.header, loop.blocks, loop.latches)
            found.append(Iteration(loop, self._graph.blocks[path[0]][-1], *self._executed(path)))
        return found

    def _usual(self, start: int, blocks: Collection[int], ends: Collection[int]) -> list[int]:
        """The blocks on the way from the start to one of the ends, backwards."""
        length, previous = {start: 0}, {}
        for block in sorted(blocks, key=self._loops.rank.__getitem__):
            ways = [
                (length[before] - _RARE * self._diverges(before, block), before)
                for before in self._loops.predecessors[block]
                if before in length
            ]
            if ways:
                longest, previous[block] = max(ways)
                length[block] = longest + self._length(block)
        path = [max((end for end in ends if end in length), key=length.__getitem__, default=start)]
        while path[-1] in previous:
            path.append(previous[path[-1]])
        return path

    def _diverges(self, before: int, block: int) -> bool:
        modifiers, falls_through = self._graph.last(before).modifiers, block == self._graph.blocks[before].stop
        return ("CONV" if falls_through else "DIV") in modifiers

    def _length(self, block: int) -> int:
        span, loop = self._graph.blocks[block], self._loops.innermost(block)
        is_header = loop is not None and loop.header == block
        fills_array = is_header and any(
            self._listing.instructions[index].mnemonic == "STL" and index not in self._listing.once(Flow).spills
            for index in span
        )
        return len(span) - _CALL * (block in self._graph.callees) - _RARE * fills_array

    def _executed(self, path: list[int]) -> tuple[Counter[int], bool]:
        times, is_whole = Counter(index for block in path for index in self._graph.blocks[block]), True
        for block in path:
            callees = self._graph.callees.get(block)
            if callees is not None and not self._graph.last(block).guard:
                called, known = self._through(callees[0]) if len(callees) == 1 else (Counter(), False)
                times.update(called)
                is_whole &= known
        return times, is_whole

    def _through(self, entry: int) -> tuple[Counter[int], bool]:
        if entry not in self._called:
            self._called[entry] = Counter(), False  # should it call itself
            path = self._usual(entry, self._graph.routines[entry], self._graph.returns(entry))
            self._called[entry] = self._executed(path)
        return self._called[entry]
