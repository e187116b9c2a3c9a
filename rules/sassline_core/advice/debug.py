"""Advice on code that was compiled without optimisation."""

from sassline_core.advice.kernel import CODE, Kernel
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind, Remedy
from sassline_core.base.records import Record
from sassline_core.base.wording import percent
from sassline_core.model.policies import DEBUG_MOVES
from sassline_core.sass.flow import Flow


class SelfMoves(Record):
    instructions_pct: float

    def words(self, form: str | None) -> str:
        return f"It is not optimised: {percent(self.instructions_pct)} of the instructions move a register to itself."


def _debug_build(kernel: Kernel) -> Proposal | None:
    each = kernel.code.listing.once(Flow).accesses
    moves = kernel.having(lambda opcode: opcode == "MOV")
    pct = kernel.share_pct(
        count for at, count in moves.items() if each[at].writes and each[at].writes == each[at].reads
    )
    return Proposal(None, SelfMoves(pct)) if pct >= 100 * DEBUG_MOVES else None


DEBUG_BUILD = Kind(
    "debug_build",
    "Debug build",
    "Instructions move a register to itself, as only unoptimised code does",
    "Nothing: no saving is estimated, and no other advice is given",
    (CODE,),
    _debug_build,
    {None: Remedy("Compile without -G or ptxas -O0, with -lineinfo for source lines, and profile again.")},
    ("MOV.",),
)
