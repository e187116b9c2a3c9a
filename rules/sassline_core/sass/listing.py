"""A kernel's instructions, with their addresses and source lines."""

from collections.abc import Callable, Iterable, Sequence

from sassline_core.base.places import SourceLine
from sassline_core.base.records import TYPE_CHECKING
from sassline_core.sass.syntax import parse

if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")


class Listing:
    """Parallel sequences in address order. Addresses can have gaps and span several functions."""

    def __init__(
        self,
        cc: int,
        pcs: Sequence[int],
        lines: Sequence[str],
        sources: Sequence[SourceLine | None] = (),
        entries: Iterable[int] = (),
    ) -> None:
        """`entries` are the addresses at which its functions start."""
        self.cc, self.pcs, self.lines = cc, pcs, lines
        self.sources = sources or [None] * len(pcs)
        self.instructions = [parse(line) for line in lines]
        self.index_of = {pc: index for index, pc in enumerate(pcs)}
        self._entries = {*pcs[:1], *entries}
        self._computed: dict[object, object] = {}

    def offset(self, index: int) -> int:
        """In bytes from the start of its function, as nvdisasm prints it. Unlike its address, the same in every run."""
        return self.once(Listing._offsets)[self.pcs[index]]

    def _offsets(self) -> dict[int, int]:
        found, entry = {}, 0
        for pc in sorted({*self.pcs, *self._entries}):
            entry = pc if pc in self._entries else entry
            found[pc] = pc - entry
        return found

    def once(self, compute: "Callable[[Listing], T]") -> "T":
        """`compute(self)`, remembered across launches. For whatever does not depend on the counts."""
        if compute not in self._computed:
            self._computed[compute] = compute(self)
        return self._computed[compute]  # type: ignore[return-value]
