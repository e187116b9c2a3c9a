"""Where warps were stalled when ncu sampled them, and what each of them waited for."""

from sassline_core.base.records import Record
from sassline_core.hardware.metrics import Metric, stock
from sassline_core.launch.executed import Executed, by_pc, executed_code
from sassline_core.launch.launch import Launch
from sassline_core.sass.flow import Flow
from sassline_core.sass.graph import Graph
from sassline_core.sass.loops import Loop, Loops
from sassline_core.sass.opcodes import COPY_ENGINES, FAR_LOADS, NEAR_LOADS, TENSOR, row

METRICS = (Metric("group:smsp__pcsamp_warp_stall_reasons", per_kernel=True),)
CP_ASYNC, TMA, WGMMA = "cp.async", "TMA", "wgmma"

_PREFIX = "smsp__pcsamp_warps_issue_stalled_"
_PRODUCERS = {
    "long_scoreboard": FAR_LOADS | {"LDL", "LDGSTS", "SYNCS", "LDTM"},
    "short_scoreboard": NEAR_LOADS | {"LD"},
    "barrier": frozenset(("BAR",)),
}
"""The instructions that each stall can wait for."""
_COPIES = {engine: frozenset(op for op in COPY_ENGINES if COPY_ENGINES[op] == engine) for engine in (CP_ASYNC, TMA)}
_WARPGROUP_MMAS = frozenset(("HGMMA", "IGMMA", "BGMMA", "QGMMA"))


class Stall(Record):
    at: int
    reason: str
    """As ncu names it."""
    samples: int
    waits_for: int | None = None
    engine: str | None = None
    """The asynchronous one that it waits for, which ncu's name does not tell."""


class Samples(Record):
    stalls: list[Stall]
    """Without those of warps that idle by design."""
    idle: int

    @property
    def total(self) -> int:
        return sum(stall.samples for stall in self.stalls)


def samples(launch: Launch) -> Samples | None:
    """None where the report lacks them or the code. Use with `launch.once`."""
    names = [name for name in launch.action.metric_names() if name.startswith(_PREFIX) and "not_issued" not in name]
    if not names or (code := launch.once(executed_code)) is None:
        return None
    blame, stalls, idle = _Blame(code), [], 0
    for name in sorted(names):
        for pc, count in by_pc(launch, stock(name)).items() if launch.value(stock(name)) else ():
            if count and (at := code.listing.index_of.get(pc)) is not None:
                if found := blame(Stall(at, name.removeprefix(_PREFIX), count)):
                    stalls.append(found)
                else:
                    idle += count
    return Samples(stalls, idle)


class _Last(Record):
    """Of the executed instructions of some kind."""

    before: list[int | None]
    """For each instruction, and for the end."""
    in_loop: dict[Loop | None, int]


class _Blame:
    def __init__(self, code: Executed) -> None:
        self._code, self._flow, self._loops = code, code.listing.once(Flow), code.listing.once(Loops)
        self._lasts: dict[frozenset[str], _Last] = {}
        self._mmas = frozenset(each.mnemonic for each in code.listing.instructions if row(each.opcode).kind == TENSOR)

    def __call__(self, stall: Stall) -> Stall | None:
        """None for a warp that idles by design."""
        at, lines = stall.at, self._code.listing.lines
        if self._code.listing.instructions[at].opcode.startswith("WARPGROUP") and stall.reason != "selected":
            return stall._replace(waits_for=self._before(at, _WARPGROUP_MMAS), engine=WGMMA)
        if stall.reason == "sleeping" and self._is_idle(at):
            return None
        if not (kinds := _PRODUCERS.get(stall.reason)):
            return stall
        # A wait for a group of copies is sampled on the instruction after it.
        if stall.reason == "long_scoreboard" and any("DEPBAR.LE SB" in line for line in lines[max(0, at - 1) : at + 1]):
            return stall._replace(waits_for=self._before(at, _COPIES[CP_ASYNC]), engine=CP_ASYNC)
        fed_by = [each for each in self._flow.feeding(at) if self._flow.accesses[each].base in kinds]
        # Of several, the last to be issued arrives last. With none, it waits until an operand has been read.
        producer = max(fed_by, key=lambda each: (self._code.warps[each] > 0, each < at, each), default=None)
        producer = self._before(at, kinds) if producer is None else producer
        if producer is None or self._flow.accesses[producer].base != "SYNCS":
            return stall._replace(waits_for=producer)
        if "TRYWAIT" not in lines[producer]:
            return stall
        if self._is_idle(producer):
            return None
        copy = self._before(producer, _COPIES[TMA])
        return stall._replace(at=self._spun_from(at), waits_for=copy, engine=None if copy is None else TMA)

    def _last(self, mnemonics: frozenset[str]) -> _Last:
        if mnemonics not in self._lasts:
            each = zip(self._code.listing.instructions, self._code.warps, strict=True)
            ran = [at if count and found.mnemonic in mnemonics else None for at, (found, count) in enumerate(each)]
            last: int | None = None
            so_far = [last := last if at is None else at for at in (None, *ran)]
            self._lasts[mnemonics] = _Last(so_far, {self._loops.innermost(at): at for at in ran if at is not None})
        return self._lasts[mnemonics]

    def _before(self, at: int, mnemonics: frozenset[str]) -> int | None:
        """The nearest that ran. In a loop that is the last one of the iteration before, if this one has had none."""
        (before, in_loop), loop = self._last(mnemonics), self._loops.innermost(at)
        nearest = before[-1] if before[at] is None else before[at]
        return (
            in_loop.get(loop, nearest) if loop and nearest and self._loops.innermost(nearest) is not loop else nearest
        )

    def _spun_from(self, at: int) -> int:
        """The compiler moves a loop that polls an mbarrier behind the kernel, away from the line that waits."""
        loop = self._loops.innermost(at)
        if loop is None or not self._only_polls(loop.body) or not self._loops.predecessors[loop.header]:
            return at
        return self._code.listing.once(Graph).blocks[self._loops.predecessors[loop.header][0]][-1]

    def _only_polls(self, body: list[int]) -> bool:
        working = (*self._mmas, *COPY_ENGINES, *FAR_LOADS, "LDS", "LDSM", "LDTM")
        return not any(self._flow.accesses[at].base in working for at in body)

    def _is_idle(self, at: int) -> bool:
        """In a pipeline only the warps that compute wait for data. The others wait until those need them."""
        if not self._last(_COPIES[TMA]).in_loop:
            return False
        loop = self._loops.innermost(at)
        while loop and self._only_polls(loop.body):
            loop = loop.parent
        own = {self._flow.accesses[each].base for each in (loop.body if loop else ())}
        if self._mmas:
            return own.isdisjoint(self._mmas)
        return not own.isdisjoint(_COPIES[TMA]) and own.isdisjoint(("LDS", "LDSM", "LD"))
