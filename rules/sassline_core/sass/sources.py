"""Where values and instructions come from: the load behind a value, and the user's line behind an instruction."""

import re

from sassline_core.base.places import SourceLine
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing
from sassline_core.sass.loops import Loops
from sassline_core.sass.opcodes import ATOMIC, LOAD

_LIBRARY_PATHS = (
    # A CUDA toolkit, wherever it is installed. A user's own folder may well have `cuda` in its name too.
    r"/targets/[^/]+/include/|/cuda/(bin/\.\./+)?include/|cuda[a-z_-]*[-/]v?\d+[./].*include/|^/usr/include/",
    r"-packages/(.*/)?nvidia/.*include/",
    r"/include/(cute|cutlass|cub|thrust|cuda|c\+\+)/",
    r"/triton/language/|/triton_helpers\.py",
    # Julia's installed packages, its standard library, and Base, whose files alone have relative paths.
    r"/packages/\w+/\w{5}/.*\.jl$|/stdlib/v\d.*\.jl$|^(?![a-z]:|/).*\.jl$",
)
_LIBRARY_FILE = re.compile("|".join(_LIBRARY_PATHS), re.IGNORECASE)


class Loaded:
    """Which load each value is computed from: of several, the one in the deepest loop. Use with `listing.once`."""

    def __init__(self, listing: Listing) -> None:
        self._flow = flow = listing.once(Flow)
        loops = listing.once(Loops)
        loads = {at for at, each in enumerate(flow.accesses) if each.opcode.kind in (LOAD, ATOMIC)} - flow.spills
        self._load_of: dict[int, int] = {}
        for load in sorted(loads, key=lambda at: (-loop.depth if (loop := loops.innermost(at)) else 1, at)):
            pending = list(flow.writes[load].values())
            for value in pending:
                if value not in self._load_of:
                    self._load_of[value] = load
                    pending += flow.merged_into.get(value, ())
                    pending += (
                        new for at in flow.readers[value] if at not in loads for new in flow.writes[at].values()
                    )

    def behind(self, at: int, registers: tuple[int, ...]) -> set[int]:
        """The loads behind these operands of an instruction."""
        values = map(self._flow.reads[at].__getitem__, registers)
        return {self._load_of[value] for value in values if value in self._load_of}

    def behind_address(self, at: int) -> set[int]:
        return self.behind(at, self._flow.accesses[at].addresses)

    def behind_operands(self, at: int) -> set[int]:
        return self.behind(at, self._flow.accesses[at].reads)


def own_lines(listing: Listing) -> list[SourceLine | None]:
    """By instruction. Use with `listing.once`.

    An intrinsic such as `atomicAdd` has its line in a library's header, where nobody can change it, so it takes the
    user's line before it, or a later one that made an operand. A kernel that is all a library's keeps its lines.
    """
    is_own = {file: not _LIBRARY_FILE.search(file.replace("\\", "/")) for file, _ in set(filter(None, listing.sources))}
    last = next((line for line in listing.sources if line and is_own[line.file]), None)
    if last is None:
        return list(listing.sources)
    flow, found = listing.once(Flow), list(listing.sources)
    for at, line in enumerate(listing.sources):
        if line and is_own[line.file] and line.line:
            last = line
        elif line:
            writers = (flow.writer[value] for value in flow.reads[at].values())
            operands = (found[writer] for writer in writers if writer is not None and writer < at)
            found[at] = max((last, *(each for each in operands if each and each.file == last.file)))
    return found
