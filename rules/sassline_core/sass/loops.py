"""The natural loops of a listing, and how they nest. Called functions have their loops too."""

from functools import cached_property

from sassline_core.sass.graph import Graph, is_conditional
from sassline_core.sass.listing import Listing


class Loop:
    """Instructions are indices into the listing, and a block is named by its first."""

    def __init__(self, graph: Graph, header: int, latches: list[int], function: int) -> None:
        self._graph = graph
        self.header = header
        """Where every iteration starts. The compiler may place other blocks of the loop before it."""
        self.latches = latches
        """The blocks that lead back to the header."""
        self.function = function
        """The first instruction of the kernel or function that has the loop."""
        self.own_blocks = [header]
        """Those that are in no inner loop."""
        self.parent: Loop | None = None
        self.children: list[Loop] = []
        self.depth = 0
        """Of an outermost loop, 0."""

    @cached_property
    def blocks(self) -> list[int]:
        """In address order, those of inner loops included."""
        nest = [self]
        for loop in nest:
            nest += loop.children
        return sorted(block for loop in nest for block in loop.own_blocks)

    @cached_property
    def body(self) -> list[int]:
        """The instructions of `blocks`. Those of a called function are not among them."""
        return [index for block in self.blocks for index in self._graph.blocks[block]]


class Loops:
    """Use as `listing.once(Loops)`. A cycle with several ways in is headed by the one that is found first."""

    def __init__(self, listing: Listing) -> None:
        self._graph = graph = listing.once(Graph)
        self.rank: dict[int, int] = {}
        """Sorts a function's blocks so that each comes before its successors, but for the back edges."""
        self.predecessors: dict[int, list[int]] = {}
        """Of each block, but for the back edges."""
        self._headed: dict[int, Loop] = {}
        # A profiled listing can start with a called function, and lacks the callers that are in other modules.
        for entry in (*graph.blocks.keys() & {0}, *graph.routines, *graph.blocks):
            if entry not in self.predecessors:
                self._search(entry)
        outer_first = sorted(self._headed.values(), key=lambda loop: self.rank[loop.header])
        self._nest(outer_first[::-1])
        self._innermost: list[Loop | None] = [None] * len(listing.pcs)
        for loop in outer_first:
            loop.depth = loop.parent.depth + 1 if loop.parent else 0
            for span in map(graph.blocks.__getitem__, loop.own_blocks):
                self._innermost[span.start : span.stop] = [loop] * len(span)
        self.all = [self._headed[header] for header in sorted(self._headed)]
        """In the order of their headers."""

    def innermost(self, index: int) -> Loop | None:
        """The tightest loop around an instruction."""
        return self._innermost[index]

    def _search(self, entry: int) -> None:
        """Depth first. An edge to a block that is still open is a back edge."""
        graph = self._graph
        self.predecessors[entry] = []
        stack, open_blocks = [(entry, iter(graph.successors[entry]))], {entry}
        while stack:
            block, pending = stack[-1]
            if (successor := next(pending, None)) is None:
                open_blocks.remove(stack.pop()[0])
                self.rank[block] = -len(self.rank)
            elif successor not in open_blocks:
                if successor not in self.predecessors:
                    open_blocks.add(successor)
                    stack.append((successor, iter(graph.successors[successor])))
                self.predecessors.setdefault(successor, []).append(block)
            elif successor in self._headed:
                self._headed[successor].latches.append(block)
            elif not self._is_padding(block, successor):
                self._headed[successor] = Loop(graph, successor, [block], entry)

    def _is_padding(self, block: int, successor: int) -> bool:
        """Code ends with a jump to itself."""
        last = self._graph.last(block)
        return block == successor and len(self._graph.blocks[block]) == 1 and not is_conditional(last)

    def _nest(self, inner_first: list[Loop]) -> None:
        """Walks back from each loop's latches. A finished loop counts as its header, so no block is walked twice."""
        header_of: dict[int, int] = {}
        ways_in: dict[int, set[int]] = {}

        def outermost(block: int) -> int:
            while block in header_of:
                header_of[block] = header_of.get(header_of[block], header_of[block])
                block = header_of[block]
            return block

        for loop in inner_first:
            pending, outside = list(loop.latches), set(self.predecessors[loop.header])
            while pending:
                block = outermost(pending.pop())
                if self.rank[block] < self.rank[loop.header]:
                    outside.add(block)
                elif block != loop.header:
                    header_of[block] = loop.header
                    if inner := self._headed.get(block):
                        inner.parent = loop
                        loop.children.append(inner)
                        pending += ways_in.pop(block)
                    else:
                        loop.own_blocks.append(block)
                        pending += self.predecessors[block]
            ways_in[loop.header] = outside
