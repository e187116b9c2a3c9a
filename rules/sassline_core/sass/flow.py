"""Def-use over the control-flow graph, in static single assignment form, so that its size is linear.

A value is a number. Either one instruction writes it, or it merges others: where paths join, and where a guarded
write may leave the old value in place. Fixed stack slots count as registers, so that flow passes through spills.
"""

import re
from collections.abc import Iterable
from functools import cached_property

from sassline_core.sass.graph import Graph, closure, inverse
from sassline_core.sass.listing import Listing
from sassline_core.sass.opcodes import TENSOR
from sassline_core.sass.registers import Access, access
from sassline_core.sass.syntax import FILES

UNDEFINED = 0
_FIRST_SLOT = max(FILES.values()) + 16
_STACK_SLOT = re.compile(r"\[R1(?:\+(0x[0-9a-f]+))?\]")


def _division_bits(routine: list[Access]) -> int | None:
    spelled = {found.instruction.opcode.removeprefix("U") for found in routine}
    if "MUFU.RCP" not in spelled or any(found.addresses or found.opcode.kind == TENSOR for found in routine):
        return None
    if "I2F.U64.RP" in spelled:
        return 64
    # 16-bit operands, which C promotes, are divided as floats.
    return 32 if spelled & {"I2F.U16", "I2F.S16"} and any(name.startswith("F2I") for name in spelled) else None


class Flow:
    """Use as `listing.once(Flow)`."""

    def __init__(self, listing: Listing) -> None:
        self.graph = graph = listing.once(Graph)
        self.accesses = [access(line) for line in listing.lines]
        self.routines = {
            entry: tuple(index for block in blocks for index in graph.blocks[block])
            for entry, blocks in graph.routines.items()
        }
        """The instructions of each routine, by its first."""
        self.callee = {graph.blocks[block][-1]: found[0] for block, found in graph.callees.items() if len(found) == 1}
        self.dividers = self._summarise_divisions()
        """The routines that divide integers, with their width. Each call of one reads and writes in its place."""
        self._callees = {
            block: found for block, found in graph.callees.items() if not self.accesses[graph.blocks[block][-1]].writes
        }
        self.shared = self._shared_routines()
        """The calls of each routine that has several and makes none. Each call has its own merges for its results."""
        self.reads: list[dict[int, int]] = []
        """For each instruction, the value in each register that it reads, guard and addresses included."""
        self.writes: list[dict[int, int]] = []
        self.writer: list[int | None] = [None]
        """For each value, the instruction that writes it."""
        self.merges: dict[int, tuple[int, ...]] = {}
        self.merged_at: dict[int, int | tuple[int, bool]] = {}
        """The block, or the guard and its sense. Equal for two merges whose inputs correspond one to one."""
        self.spills = self._turn_slots_into_registers()
        """Stores and loads of fixed stack slots."""
        self._resolve(*self._number_values())

    @cached_property
    def readers(self) -> list[list[int]]:
        """For each value, the instructions that read it directly."""
        readers: list[list[int]] = [[] for _ in self.writer]
        for index, reads in enumerate(self.reads):
            for value in reads.values():
                readers[value].append(index)
        return readers

    @cached_property
    def merged_into(self) -> dict[int, list[int]]:
        return inverse(self.merges)

    @cached_property
    def computed_from(self) -> dict[int, tuple[int, ...]]:
        """For each value, those that it merges or that its instruction reads, the guard aside."""
        found = dict(self.merges)
        for each, reads, writes in zip(self.accesses, self.reads, self.writes, strict=True):
            found.update(
                dict.fromkeys(writes.values(), tuple(reads[register] for register in each.reads + each.addresses))
            )
        return found

    def guard_of(self, merge: int) -> int:
        """The predicate under which a guarded write replaces the old value."""
        place = self.merged_at[merge]
        return self._final[place[0]] if isinstance(place, tuple) else UNDEFINED

    def consumers(self, *indices: int) -> set[int]:
        """The instructions that may read what these write. A call may walk the whole kernel: ask for all at once."""
        return {reader for value in self.values_from(*indices) for reader in self.readers[value]}

    def values_from(self, *indices: int) -> set[int]:
        """The values that may be what these wrote. To test many operands, look each one's value up in here."""
        return closure((value for index in indices for value in self.writes[index].values()), self.merged_into)

    def feeding(self, *indices: int) -> set[int]:
        """The instructions whose results these may read: the reverse of `consumers`."""
        return self._writers(value for index in indices for value in self.reads[index].values())

    def producers(self, index: int, registers: Iterable[int]) -> set[int]:
        """`feeding`, for only some of the registers that one instruction reads, such as those of its address."""
        return self._writers(self.reads[index][register] for register in registers)

    def pointer(self, index: int) -> tuple[int, ...]:
        """The values in an access's address. Accesses with equal ones differ by a constant."""
        return tuple(self.reads[index][register] for register in self.accesses[index].addresses)

    def _writers(self, values: Iterable[int]) -> set[int]:
        return {writer for value in closure(values, self.merges) if (writer := self.writer[value]) is not None}

    def _summarise_divisions(self) -> dict[int, int]:
        """So that what one call divides does not flow into the results of another."""
        dividers, effects = {}, {}
        for entry, body in self.routines.items():
            found = [self.accesses[index] for index in body]
            if bits := _division_bits(found):
                reads, writes = dict[int, None](), dict[int, None]()
                for each in found:
                    reads.update((register, None) for register in each.reads if register not in writes)
                    writes.update(dict.fromkeys(each.writes))
                dividers[entry], effects[entry] = bits, {"reads": tuple(reads), "writes": tuple(writes)}
        for call, entry in self.callee.items():
            if entry in effects:
                self.accesses[call] = self.accesses[call]._replace(**effects[entry])  # type: ignore[arg-type]
        return dividers

    def _shared_routines(self) -> dict[int, list[int]]:
        graph = self.graph
        jumped_to = set().union(*graph.successors.values())
        return {
            entry: calls
            for entry, blocks in inverse(self._callees).items()
            if len(calls := [graph.blocks[block][-1] for block in blocks]) > 1
            and all(call in self.callee for call in calls)
            and entry not in jumped_to
            and self._callees.keys().isdisjoint(graph.routines[entry])
        }

    def _turn_slots_into_registers(self) -> set[int]:
        frame_of = {index: entry for entry, body in self.routines.items() for index in body}
        slots: dict[tuple[int | None, int], int] = {}
        spills = set()
        for index, found in enumerate(self.accesses):
            if found.base not in ("LDL", "STL") or not found.sources:
                continue
            if match := _STACK_SLOT.fullmatch(found.sources[0].text):
                words = range(max(1, len(found.writes), len(found.reads)))
                keys = ((frame_of.get(index), int(match[1] or "0", 16) + 4 * word) for word in words)
                registers = tuple(slots.setdefault(key, _FIRST_SLOT + len(slots)) for key in keys)
                is_load = found.base == "LDL"
                self.accesses[index] = found._replace(reads=registers) if is_load else found._replace(writes=registers)
                spills.add(index)
        return spills

    def _new_value(self) -> int:
        self.writer.append(None)
        return len(self.writer) - 1

    def _number_values(self) -> tuple[dict[int, dict[int, int]], list[tuple[int, int, int]]]:
        """Walks each block. Gives its registers' last values, and each (value, block, register) from outside."""
        at_exit, needed = {}, []
        writer, merges = self.writer, self.merges
        for start, block in self.graph.blocks.items():
            current: dict[int, int] = {}
            guarded: dict[int, tuple[int, bool]] = {}
            for index in block:
                found = self.accesses[index]
                guard = found.instruction.guard
                predicate = guard.register if guard else None
                sources = found.reads + found.addresses
                for register in sources if predicate is None else (predicate, *sources, *found.writes):
                    if register not in current:
                        current[register] = self._new_value()
                        needed.append((current[register], start, register))
                reads = {register: current[register] for register in sources}
                writes = {}
                for register in found.writes:
                    writes[register] = len(writer)
                    writer.append(index)
                if guard is None:
                    current.update(writes)
                elif predicate is not None:  # `@!PT` never runs
                    condition = (current[predicate], guard.inverted)
                    for register, value in reads.items():
                        if value in guarded and guarded[value][0] == condition[0]:
                            reads[register] = merges[value][guarded[value] != condition]
                    reads[predicate] = condition[0]
                    for register, value in writes.items():
                        old = current[register]
                        if old in guarded and guarded[old][0] == condition[0]:
                            old = merges[old][guarded[old] == condition]
                        merge = current[register] = self._new_value()
                        merges[merge] = (value, old)
                        guarded[merge] = self.merged_at[merge] = condition
                self.reads.append(reads)
                self.writes.append(writes)
            at_exit[start] = current
        return at_exit, needed

    def _resolve(self, at_exit: dict[int, dict[int, int]], needed: list[tuple[int, int, int]]) -> None:
        graph = self.graph
        predecessors: dict[int, list[int]] = {block: [] for block in graph.blocks}
        for block, successors in graph.successors.items():
            for successor in (*successors, *self._callees.get(block, ())):
                predecessors[successor].append(block)
        returning = self._returns()
        only_way = {block: ways[0] for block, ways in predecessors.items() if len(ways) == 1 and block not in returning}
        results = set[int]()
        while needed:
            merge, block, register = needed.pop()
            sources = predecessors[block]
            if block in returning and register in returning[block][1]:
                call, _, returns = returning[block]
                sources = [source for source in sources if source != call or graph.last(call).guard] + returns
                if self.callee.get(block - 1) in self.shared:
                    results.add(merge)
            inputs = []
            for source in sources:
                passed = []  # a block with one way in needs no merge
                while register not in (known := at_exit[source]):
                    if source in only_way and source > only_way[source]:
                        passed.append(known)
                        source = only_way[source]
                    else:
                        known[register] = self._new_value()
                        needed.append((known[register], source, register))
                inputs.append(value := known[register])
                for known in passed:
                    known[register] = value
            self.merges[merge] = tuple(inputs)
            self.merged_at[merge] = block
        self._drop_trivial_merges(results)

    def _returns(self) -> dict[int, tuple[int, set[int], list[int]]]:
        """For the block after each call: the calling block, what the callee may write, and where it returns from."""
        graph = self.graph
        nested = {
            entry: [callee for block in blocks for callee in graph.callees.get(block, ())]
            for entry, blocks in graph.routines.items()
        }
        written = {
            entry: {register for index in body for register in self.accesses[index].writes}
            for entry, body in self.routines.items()
        }
        effects = {
            callees: (
                set().union(*(written[routine] for routine in closure(callees, nested))),
                [exit_block for callee in callees for exit_block in graph.returns(callee)],
            )
            for callees in set(self._callees.values())
        }
        return {graph.blocks[block].stop: (block, *effects[callees]) for block, callees in self._callees.items()}

    def _drop_trivial_merges(self, kept: set[int]) -> None:
        """A merge of one value with itself, or with nothing, is that value."""
        merges, same = self.merges, list(range(len(self.writer)))

        def find(value: int) -> int:
            while same[value] != value:
                same[value] = same[same[value]]
                value = same[value]
            return value

        # A merge stands as long as two of its inputs differ, so it is looked at again only when one of those goes.
        unseen: dict[int, list[int]] = {}
        watchers: dict[int, set[int]] = {}
        pending = [merge for merge in merges if merge not in kept]
        while pending:
            merge = pending.pop()
            if same[merge] != merge:
                continue
            inputs = unseen.get(merge) or list(merges[merge])
            distinct: set[int] = set()
            while inputs and len(distinct) < 2:
                if (value := find(inputs.pop())) not in (merge, UNDEFINED):
                    distinct.add(value)
            if len(distinct) == 2:
                inputs += distinct
                unseen[merge] = inputs
                for value in distinct:
                    watchers.setdefault(value, set()).add(merge)
            else:
                same[merge] = distinct.pop() if distinct else UNDEFINED
                pending += watchers.pop(merge, ())
        self._final = final = list(map(find, range(len(same))))
        self.merges = {m: tuple(final[value] for value in inputs) for m, inputs in merges.items() if final[m] == m}
        for reads in self.reads:
            for register, value in reads.items():
                reads[register] = final[value]
