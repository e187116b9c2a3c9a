"""What a cubin declares of each kernel, from its symbols and attributes, without disassembling it."""

import math
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

from sassline_core.hardware.sm import KIB

_HEADER = struct.Struct("<8xB7xH2xI16xQI8xHH")
_SECTION = struct.Struct("<IIQ8xQQII16x")
_LARGE_INDEX = 0xFFFF
"""Stands for a section's index where there are over 65,279. ELF then keeps the index elsewhere."""
_SYMBOL = struct.Struct("<IBBH8xQ")
_RELOCATABLE, _FUNCTION, _ENTRY = 1, 2, 0x10
_BARRIERS_IN_FLAGS = 20
"""The bit of a code section's flags from which the older format holds their number."""

# The numbers of the attributes, which nvdisasm prints beside their names (EIATTR_...).
_MAX_THREADS, _REQNTID, _FRAME_SIZE, _MIN_STACK_SIZE = 0x05, 0x10, 0x11, 0x12
_REGCOUNT, _VRC_CTA_INIT_COUNT, _NUM_BARRIERS, _ANNOTATIONS = 0x2F, 0x4A, 0x4C, 0x55
_SIZED = 4
"""The format of an attribute whose 16 bits give the size of what follows, and not its value."""
_SPILL = 1
_UNBOUNDED = 0xFFFF_FFFF
_NEWER_FORMAT, _FIRST_TO_MARK_SPILLS = 8, 126
"""The older format states the toolkit's version. ptxas 12.6 marks spills, and 12.4 does not."""
_ARCH_SPECIFIC = 0x800
"""The flag of sm_90a in the older format. The newer one notes the compiler's command line."""
_FIRST_WITH_RESERVE = 90
_SYSTEM_CALLS = re.compile(r"vprintf|malloc|free|__assertfail|_*cuda\w+|cnp\w+")


class Damaged(Exception):
    pass


class _Section(NamedTuple):
    name_at: int
    kind: int
    flags: int
    offset: int
    size: int
    link: int
    info: int


@dataclass(frozen=True)
class Declared:
    symbol: str
    index: int
    """In the symbol table, by which nvdisasm chooses functions."""
    code_bytes: int
    registers: int
    shared_section_bytes: int
    local_bytes: int | None
    """None where recursion leaves the stack unbounded."""
    barriers: int
    threads: int | None
    """The block's required size, or else its launch bound."""
    threads_are_exact: bool
    virtual_resources: int
    """What a block takes when it starts, as its permit to allocate tensor memory."""

    def static_shared(self, cc: int) -> int:
        """From cc 9.0 on, the section starts with the bytes that the driver reserves."""
        return max(0, self.shared_section_bytes - (KIB if cc >= _FIRST_WITH_RESERVE else 0))


class Cubin:
    def __init__(self, data: bytes) -> None:
        self._data = data
        try:
            self._read()
        except (struct.error, LookupError, ValueError):
            raise Damaged("a cubin is damaged or cut short") from None

    def _read(self) -> None:
        layout, kind, toolkit, table, flags, count, names = _HEADER.unpack_from(self._data)
        first = _Section(*_SECTION.unpack_from(self._data, table))
        count, names = count or first.size, first.link if names == _LARGE_INDEX else names
        sections = [_Section(*_SECTION.unpack_from(self._data, table + n * _SECTION.size)) for n in range(count)]
        self._sections = {self._text(sections[names], section.name_at): section for section in sections}
        self.is_linked = kind != _RELOCATABLE
        self.marks_spills = layout >= _NEWER_FORMAT or toolkit >= _FIRST_TO_MARK_SPILLS
        noted = re.search(rb"-arch sm_\d+([af])", self._contents(".note.nv.tkinfo"))
        self.variant = noted[1].decode() if noted else "a" * bool(layout < _NEWER_FORMAT and flags & _ARCH_SPECIFIC)
        """The `a` or `f` of its target, which cuobjdump's list can leave out."""
        self.kernels: list[Declared] = []
        self.functions: list[int] = []
        """The indexes of the device functions that have code of their own."""
        self.undefined: set[str] = set()
        """The program's functions that the linker has yet to supply."""
        by_symbol = {(key, words[0]): words[1] for key, words in self._attributes(".nv.info") if len(words) == 2}
        homes, symbol_names = self._contents(".symtab_shndx"), sections[self._sections[".symtab"].link]
        for index, (name_at, info, other, home, _) in enumerate(_SYMBOL.iter_unpack(self._contents(".symtab"))):
            if info & 0xF != _FUNCTION:
                continue
            symbol = self._text(symbol_names, name_at)
            if not home:
                self.undefined.update(() if _SYSTEM_CALLS.fullmatch(symbol) else [symbol])
            elif other & _ENTRY:
                code = sections[struct.unpack_from("<I", homes, 4 * index)[0] if home == _LARGE_INDEX else home]
                self.kernels.append(self._kernel(symbol, index, code, by_symbol))
            elif f".text.{symbol}" in self._sections:
                self.functions.append(index)

    def _kernel(self, symbol: str, index: int, code: _Section, by_symbol: dict[tuple[int, int], int]) -> Declared:
        own = defaultdict(tuple[int, ...], self._attributes(f".nv.info.{symbol}"))
        stack = by_symbol.get((_MIN_STACK_SIZE, index), by_symbol.get((_FRAME_SIZE, index), 0))
        block = own[_REQNTID] or own[_MAX_THREADS]
        return Declared(
            symbol,
            index,
            code.size,
            registers=by_symbol.get((_REGCOUNT, index), code.info >> 24),
            shared_section_bytes=self._size(f".nv.shared.{symbol}"),
            local_bytes=None if stack == _UNBOUNDED else stack + self._size(f".nv.local.{symbol}"),
            barriers=sum(own[_NUM_BARRIERS]) or code.flags >> _BARRIERS_IN_FLAGS & 0x1F,
            threads=math.prod(block) if block else None,
            threads_are_exact=bool(own[_REQNTID]),
            virtual_resources=sum(own[_VRC_CTA_INIT_COUNT]),
        )

    def spills(self, symbol: str) -> list[int]:
        """The offsets of the instructions of a function that ptxas marked as a spill or a refill."""
        marks = [word for key, words in self._attributes(f".nv.info.{symbol}") if key == _ANNOTATIONS for word in words]
        return [offset for kind, offset in pairwise(marks) if kind == _SPILL]

    def _attributes(self, section: str) -> Iterator[tuple[int, tuple[int, ...]]]:
        data, at = self._contents(section), 0
        while at < len(data):
            encoding, key, value = struct.unpack_from("<BBH", data, at)
            yield key, struct.unpack_from(f"<{value // 4}I", data, at + 4) if encoding == _SIZED else (value,)
            at += 4 + (value if encoding == _SIZED else 0)

    def _size(self, name: str) -> int:
        return self._sections[name].size if name in self._sections else 0

    def _contents(self, name: str) -> bytes:
        start = self._sections[name].offset if name in self._sections else 0
        return self._data[start : start + self._size(name)]

    def _text(self, table: _Section, at: int) -> str:
        start = table.offset + at
        return self._data[start : self._data.index(0, start)].decode(errors="replace")
