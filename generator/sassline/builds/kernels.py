"""What one kernel holds for one target. The fields of `Entry` are the JSON interface."""

from collections.abc import Iterator
from typing import NamedTuple

from sassline.builds import tensor_memory
from sassline.builds.loops import Loop, loops
from sassline.inputs.binaries.cubin import Cubin, Declared
from sassline.inputs.binaries.listings import Code
from sassline_core.analyses.mma.uses import FormUse, described
from sassline_core.base.errors import Missing
from sassline_core.base.places import SourceLine
from sassline_core.base.settings import Settings
from sassline_core.base.wording import listed
from sassline_core.count.integer.work import work_of
from sassline_core.count.mma import survey
from sassline_core.hardware.chips import CHIPS, WARP_SIZE
from sassline_core.hardware.occupancy.calculator import Shape, fit
from sassline_core.launch.executed import Executed
from sassline_core.sass import opcodes
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing
from sassline_core.sass.syntax import REGISTER

CODE, MMA, SPILLS, OCCUPANCY = "code", "mma", "spills", "occupancy"
"""What can be missing."""

TENSOR_MEMORY = "tensor_memory"
"""A limit on the blocks of an SM."""

_MOST_LINES = 10
_USES_SHARED = frozenset(("LDS", "STS", "LDSM", "STSM", "ATOMS", "LDGSTS", "UTMALDG", "UBLKCP"))


class Mma(NamedTuple):
    tensor_cores: bool | None
    emulated: bool | None
    forms: list[FormUse]
    complete: bool
    """False if the kernel calls functions that are not at hand."""
    evidence: str = CODE


class Spills(NamedTuple):
    """As `ptxas -v` sums them: each instruction once."""

    store_bytes: int
    load_bytes: int
    source_lines: list[SourceLine]


class Occupancy(NamedTuple):
    threads: int
    theoretical_pct: float
    blocks_per_sm: int
    block_limits: dict[str, int]
    limiters: tuple[str, ...]
    at_most: bool
    """The code uses dynamic shared memory of a size that is not known, or shares tensor memory between blocks."""


class Entry(NamedTuple):
    """None is unknown, and `missing` says why."""

    name: str
    target: str
    file: str
    mangled_name: str
    demangled_name: str | None
    gpu: str | None = None
    """The --target that it is judged for, where that has another compute capability than `target`."""
    loadable: bool = True
    registers: int | None = None
    shared_bytes: int | None = None
    dynamic_shared_bytes: int | None = None
    """The part of `shared_bytes` that the user or Triton's cache gave."""
    local_bytes: int | None = None
    barriers: int | None = None
    declared_threads: int | None = None
    instructions: int | None = None
    spills: Spills | None = None
    occupancy: Occupancy | None = None
    mma: Mma | None = None
    loops: list[Loop] | None = None
    unknown_opcodes: list[str] | None = None
    missing: tuple[Missing, ...] = ()

    @property
    def full_name(self) -> tuple[str, str]:
        return self.name, self.demangled_name or self.mangled_name

    @property
    def label(self) -> str:
        return f"{self.target} on {self.gpu}" if self.gpu else self.target

    @property
    def is_ptx(self) -> bool:
        return self.target.startswith("compute")

    @property
    def unread(self) -> str | None:
        """Why its code was not read."""
        return next((gap.reason for gap in self.missing if gap.analysis == CODE), None)

    @property
    def spilling(self) -> bool | None:
        return self.spills and bool(self.spills.store_bytes or self.spills.load_bytes)

    def lacking(self, what: str, reason: str) -> "Entry":
        return self._replace(missing=(*self.missing, Missing(what, reason, None)))


def with_resources(entry: Entry, kernel: Declared, cc: int, threads: int | None, is_linked: bool) -> Entry:
    """What the cubin declares, which needs no disassembler. `entry` brings the dynamic shared memory."""
    entry = entry._replace(declared_threads=kernel.threads)
    if not is_linked:
        reason = "the linker lays out shared memory and adds what called functions need: inspect the linked file"
        return entry.lacking(OCCUPANCY, reason)
    entry = entry._replace(registers=kernel.registers, local_bytes=kernel.local_bytes, barriers=kernel.barriers)
    shared = kernel.static_shared(cc) + (entry.dynamic_shared_bytes or 0)
    entry = entry._replace(shared_bytes=shared)
    if cc not in CHIPS:
        return entry.lacking(OCCUPANCY, f"the limits of an SM of {entry.gpu or entry.target} are not known")
    if not (threads := threads or kernel.threads):
        return entry.lacking(OCCUPANCY, "the kernel declares no block size: give --threads")
    if kernel.threads and (threads > kernel.threads or (kernel.threads_are_exact and threads != kernel.threads)):
        return entry.lacking(
            OCCUPANCY, f"the kernel is compiled for {kernel.threads} threads, and cannot have {threads}"
        )
    held = fit(Shape(cc, threads, kernel.registers, shared, kernel.barriers))
    occupancy = Occupancy(threads, held.occupancy_pct, held.blocks, held.limits, held.limiters, at_most=False)
    return entry._replace(occupancy=occupancy)


def with_tensor_memory(entry: Entry, kernel: Declared | None, listing: Listing | None) -> Entry:
    """Without the listing, all that is known is that tensor memory may allow fewer blocks."""
    if not (found := entry.occupancy) or not kernel or not kernel.virtual_resources:
        return entry
    blocks, at_most = tensor_memory.block_limit(kernel.virtual_resources, listing) if listing else (None, True)
    found = found._replace(at_most=found.at_most or at_most)
    if blocks is not None:
        found = found._replace(block_limits={**found.block_limits, TENSOR_MEMORY: blocks})
        if blocks < found.blocks_per_sm:
            share = found.theoretical_pct * blocks / found.blocks_per_sm
            found = found._replace(theoretical_pct=share, blocks_per_sm=blocks, limiters=(TENSOR_MEMORY,))
        elif blocks == found.blocks_per_sm and found.limiters:
            found = found._replace(limiters=(*found.limiters, TENSOR_MEMORY))
    return entry._replace(occupancy=found)


def with_code(entry: Entry, code: Code, cubin: Cubin, settings: Settings) -> Entry:
    listing = code.listing
    mnemonics = {instruction.mnemonic for instruction in listing.instructions}
    absent = _absent(code, cubin)
    spills = _spilling(code, cubin)
    found = loops(listing, settings, spills)
    entry = entry._replace(
        instructions=len(listing.pcs),
        spills=None if spills is None else _spills(listing, spills),
        mma=_mma(listing, complete=not absent),
        loops=found,
        unknown_opcodes=sorted(set(_unknown_opcodes(listing, counted=bool(found)))),
    )
    if absent:
        entry = entry.lacking(MMA, absent)
    if spills is None:
        entry = entry.lacking(SPILLS, "a compiler before CUDA 12.6 does not mark which local accesses are spills")
    if entry.occupancy and entry.dynamic_shared_bytes is None and not entry.shared_bytes and mnemonics & _USES_SHARED:
        entry = entry._replace(occupancy=entry.occupancy._replace(at_most=True))
    return entry


def _absent(code: Code, cubin: Cubin) -> str | None:
    """What the kernel may call that its listing lacks."""
    if undefined := sorted(code.mentions & cubin.undefined):
        return f"it calls {listed(undefined[:3])} in another file: inspect the linked file"
    calls = (found for found in code.listing.instructions if found.mnemonic == "CALL")
    if len(code.bases) <= len(cubin.functions) and any(o.kind == REGISTER for c in calls for o in c.operands):
        return "it calls a function through a pointer"
    return None


def _mma(listing: Listing, complete: bool) -> Mma:
    size = len(listing.pcs)
    found = survey.from_sass(Executed(listing, [1] * size, [WARP_SIZE] * size))
    forms = [
        described(use, listing)._replace(
            tensor_cores=use.form.is_mma,
            instructions=use.instructions,
            ops=use.ops,
            source_instructions=use.request and use.requested,
            source_ops=use.request and use.requested * use.request.ops_each,
            other_instructions=use.other_instructions,
        )
        for use in found.uses
    ]
    otherwise = False if complete else None
    return Mma(any(form.tensor_cores for form in forms) or otherwise, found.emulated or otherwise, forms, complete)


def _spilling(code: Code, cubin: Cubin) -> set[int] | None:
    """The instructions that spill or refill."""
    listing = code.listing
    if not cubin.marks_spills:
        loads = [index for index, found in enumerate(listing.instructions) if found.mnemonic == "LDL"]
        return None if loads and not listing.once(Flow).spills.isdisjoint(loads) else set()
    marked = (base + offset for symbol, base in code.bases.items() for offset in cubin.spills(symbol))
    return {
        index
        for index in map(listing.index_of.get, marked)
        if index and opcodes.row(listing.instructions[index].opcode).kind in (opcodes.LOAD, opcodes.STORE)
    }


def _spills(listing: Listing, indexes: set[int]) -> Spills:
    moved = {opcodes.STORE: 0, opcodes.LOAD: 0}
    for index in indexes:
        found = listing.instructions[index]
        bits = next((int(modifier) for modifier in found.modifiers if modifier.isdigit()), 32)
        moved[opcodes.row(found.opcode).kind] += bits // 8
    lines = dict.fromkeys(filter(None, (listing.sources[index] for index in sorted(indexes))))
    return Spills(moved[opcodes.STORE], moved[opcodes.LOAD], list(lines)[:_MOST_LINES])


def _unknown_opcodes(listing: Listing, counted: bool) -> Iterator[str]:
    """Only loops need the counting, which takes most of the time."""
    for instruction, line in zip(listing.instructions, listing.lines, strict=True):
        if instruction.mnemonic not in opcodes.OPCODES:
            yield instruction.opcode or line
    if counted:
        yield from (listing.instructions[index].opcode for index in listing.once(work_of).unparsed)
