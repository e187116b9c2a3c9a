"""Turns nvdisasm's output into listings such as a report gives: each kernel with the functions that it can call."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from sassline.inputs.binaries import programs
from sassline_core.base.places import SourceLine
from sassline_core.sass.listing import Listing

_FIRST_ADDRESS, _FUNCTION_SPACING = 0x7F00_0000_0000, 0x1000_0000
_ROW = re.compile(
    r"^(?:[ \t]+/\*([0-9a-f]+)\*/ +([^;\n]*[^;\s])"
    r"|\s+\.section\s+\.text\.([^,]+)"
    r'|\s+//## File "(.*?)", line (\d+)'
    r"|(\S+):$)",
    re.MULTILINE,
)
_NOTE = re.compile(r'\s*\(\*"[^"]*"\*\)')
_REFERENCE = re.compile(r"(?:32@(lo|hi)|`)\(+(?:[\w$]+ \+ (?=\.L))?([\w$.]+)[^,]*\)")
_MISSING_COMMA = re.compile(r"(U?R\d+) (?=-?0x)")


@dataclass
class _Function:
    pcs: list[int] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)
    sources: list[SourceLine | None] = field(default_factory=list)
    mentions: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class Code:
    listing: Listing
    """The kernel comes first."""
    bases: dict[str, int]
    """The address of each function in it."""
    mentions: set[str]
    """Every symbol that its instructions name."""


class Disassembly:
    def __init__(self, cubin: Path, functions: Iterable[int] = ()) -> None:
        """Of the functions with these indexes in the symbol table, or else of all."""
        options = ["--print-code", "--print-line-info", "--no-dataflow"]
        if chosen := ",".join(map(str, functions)):
            cubin.with_name("options").write_text(f"--cuda-function-index {chosen}")  # may outgrow a command line
            options += ["--options-file", "options"]
        self._functions: dict[str, _Function] = {}
        self._labels: dict[str, tuple[str, int]] = {}
        self._read(programs.run(programs.NVDISASM, *options, cubin.name, folder=cubin.parent))

    def _read(self, text: str) -> None:
        name, function, source = "", _Function(), None
        labels: list[str] = []
        for offset, line, section, file, number, label in _ROW.findall(text):
            if offset:
                if labels:
                    self._labels.update(dict.fromkeys(labels, (name, int(offset, 16))))
                    labels.clear()
                if "(" in line:
                    function.mentions.update(symbol for _, symbol in _REFERENCE.findall(line))
                function.pcs.append(int(offset, 16))
                function.lines.append(line)
                function.sources.append(source)
            elif section:
                name, function, source = section, _Function(), None
                self._functions[name] = function
                labels.clear()
            elif label:
                labels.append(label)
            else:
                source = SourceLine(file, int(number))

    def code(self, kernel: str, cc: int) -> Code:
        names = [kernel]
        for name in names:
            names += sorted(self._functions[name].mentions.intersection(self._functions).difference(names))
        bases = {name: _FIRST_ADDRESS + n * _FUNCTION_SPACING for n, name in enumerate(names)}

        def address(match: re.Match[str]) -> str:
            """As the loader would put it. What is defined elsewhere is at 0."""
            home, offset = self._labels.get(match[2], ("", 0))
            whole = bases[home] + offset if home in bases else 0
            return hex({"hi": whole >> 32, "lo": whole & 0xFFFF_FFFF}.get(match[1], whole))

        def relocated(line: str) -> str:
            return _MISSING_COMMA.sub(r"\1, ", _REFERENCE.sub(address, _NOTE.sub("", line)))

        functions = [self._functions[name] for name in names]
        listing = Listing(
            cc,
            [base + pc for base, function in zip(bases.values(), functions, strict=True) for pc in function.pcs],
            [relocated(line) if "(" in line else line for function in functions for line in function.lines],
            [source for function in functions for source in function.sources],
            bases.values(),
        )
        return Code(listing, bases, set().union(*(function.mentions for function in functions)))
