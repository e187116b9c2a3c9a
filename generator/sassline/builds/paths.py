"""A kernel's loops, and the instructions of one iteration along the usual path."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass

from sassline_core.sass.flow import Flow
from sassline_core.sass.graph import Graph, is_conditional
from sassline_core.sass.listing import Listing

# At a fork the usual way is the longer one, but for the compiler's slow paths. They count as so much shorter.
_CALL = 16
"""A call with little but moves around it is the slow path of a division or a root."""
_RARE = 10_000
"""The fallback for a diverged warp, and the loop over a local array that reduces a huge angle."""


@dataclass(frozen=True)
class Iteration:
    own: list[int]
    """The loop's instructions, on any path, in address order."""
    back: int
    """The jump back, whose source line is that of the loop's head."""
    times: Counter[int]
    """How often each instruction runs, those of called functions included. An inner loop runs once."""
    depth: int
    is_whole: bool
    """False if it calls code that is not at hand."""


class _Routine:
    """The blocks that an entry leads to, each before its successors but for the jumps back."""

    def __init__(self, successors: dict[int, list[int]], entry: int) -> None:
        self.order: list[int] = []
        self.latches: dict[int, list[int]] = {}
        self.predecessors: dict[int, list[int]] = {entry: []}
        stack, open_blocks = [(entry, iter(successors[entry]))], {entry}
        while stack:
            block, pending = stack[-1]
            if (successor := next(pending, None)) is None:
                open_blocks.remove(stack.pop()[0])
                self.order.append(block)
            elif successor in open_blocks:
                self.latches.setdefault(successor, []).append(block)
            else:
                if successor not in self.predecessors:
                    open_blocks.add(successor)
                    stack.append((successor, iter(successors[successor])))
                self.predecessors.setdefault(successor, []).append(block)
        self.order.reverse()
        self.rank = {block: rank for rank, block in enumerate(self.order)}

    def loop(self, head: int) -> list[int]:
        """Its blocks, in order."""
        body, pending = {head}, list(self.latches[head])
        while pending:
            if (block := pending.pop()) not in body and self.rank[block] > self.rank[head]:
                body.add(block)
                pending += self.predecessors[block] + self.latches.get(block, [])
        return sorted(body, key=self.rank.__getitem__)


class Paths:
    def __init__(self, listing: Listing) -> None:
        self._listing, self._graph = listing, listing.once(Graph)
        self._called: dict[int, tuple[Counter[int], bool]] = {}

    def iterations(self) -> list[Iteration]:
        """Of the kernel's own loops, in address order."""
        kernel, graph = _Routine(self._graph.successors, 0), self._graph
        bodies = [body for body in map(kernel.loop, kernel.latches) if not self._is_padding(body)]
        depths = Counter(block for body in bodies for block in body)
        found = []
        for body in sorted(bodies, key=lambda body: (min(body), -len(body))):
            path = self._usual(kernel, body, kernel.latches[body[0]])
            times, is_whole = self._executed(path)
            own = [index for block in sorted(body) for index in graph.blocks[block]]
            found.append(Iteration(own, graph.blocks[path[0]][-1], times, depths[body[0]] - 1, is_whole))
        return found

    def _is_padding(self, body: list[int]) -> bool:
        """Code ends with a jump to itself."""
        return len(body) == len(self._graph.blocks[body[0]]) == 1 and not is_conditional(self._graph.last(body[0]))

    def _usual(self, routine: _Routine, blocks: list[int], ends: Collection[int]) -> list[int]:
        """The blocks on the way from the first to one of the ends, backwards."""
        length, previous = {blocks[0]: 0}, {}
        for block in blocks[1:]:
            ways = [
                (length[before] - _RARE * self._diverges(before, block), before)
                for before in routine.predecessors[block]
                if before in length
            ]
            if ways:
                longest, previous[block] = max(ways)
                length[block] = longest + self._length(routine, block)
        path = [max((end for end in ends if end in length), key=length.__getitem__, default=blocks[0])]
        while path[-1] in previous:
            path.append(previous[path[-1]])
        return path

    def _diverges(self, before: int, block: int) -> bool:
        modifiers, falls_through = self._graph.last(before).modifiers, block == self._graph.blocks[before].stop
        return ("CONV" if falls_through else "DIV") in modifiers

    def _length(self, routine: _Routine, block: int) -> int:
        span = self._graph.blocks[block]
        fills_array = block in routine.latches and any(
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
            routine = _Routine(self._graph.successors, entry)
            self._called[entry] = self._executed(self._usual(routine, routine.order, self._graph.returns(entry)))
        return self._called[entry]
