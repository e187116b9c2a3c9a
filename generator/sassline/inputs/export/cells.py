"""The cells of ncu's CSV export: numbers as a locale prints them, in scaled units, with or without their instances."""

import math
import re
from collections.abc import Iterable
from decimal import Decimal
from functools import cache

from sassline.inputs.listed import Value, Values
from sassline.inputs.nvtx import DEFAULT_DOMAIN, Range

_NANOSECONDS = {"n": 1, "u": 10**3, "µ": 10**3, "m": 10**6, "": 10**9}
_PREFIXES = {"K": 10**3, "M": 10**6, "G": 10**9, "T": 10**12, "P": 10**15}
TIME = re.compile(r"([nuµm]?)s(?:econd)?")
_NUMBER = re.compile(r"([-+]?\d[\d.,]{0,60})([eE][-+]?\d{1,2})?")
_SPACERS = re.compile(r"(?<=\d)[\s'\u2019](?=\d{3})")
_GROUPED = re.compile(r"[-+]?[1-9]\d{0,2}([.,])(?:\d{2,3}\1)*\d{3}")
_ROUNDED_AWAY = re.compile(r"0[.,]0(0000)?[1-9]")
"""A column's unit suits one launch, and may leave another a single digit."""
_ABSENT = ("", "n/a", "no data")
NO_UNITS = "the row of units under the header is missing, or the unit of the time, and ncu scales them; export it again"

# A range is printed as DOMAIN:NAME, then the type and value of its payload, its colour and its message.
# A name may hold anything, so it ends where all of those follow. A name in UTF-16 cuts the cell short.
_ATTRIBUTES = (
    r":(?i:none:none|(?:u?int|unsigned|float|double)[^:]*:[^:]*|json\w*:.*?):(?:none|A?RGB):[^:]*"
    r":(?:none:none|(?:ASCII|UNICODE|REGISTERED):.*?)"
)
_RANGE = re.compile(rf'"([^:]*):(.*?)(?:{_ATTRIBUTES}"(?=\s+"|$)|"?$)')
_RANGE_IN_A_LINE = re.compile(rf'(?<= "")(?:(?!"," ""\d).)*?{_ATTRIBUTES}(?="" )')


@cache
def scale_of(unit: str) -> int:
    """To the units of a report: nanoseconds for a time, seconds for a rate, and no prefixes."""
    above, _, below = unit.partition("/")
    if time := TIME.fullmatch(above):
        return _NANOSECONDS[time[1]]
    scale = _PREFIXES[above[0]] if re.fullmatch(r"[KMGTP]([a-z]+|Hz|B)", above) else 1
    return scale * 10**9 // _NANOSECONDS[time[1]] if (time := TIME.fullmatch(below)) else scale


def decimal_mark(cells: Iterable[str]) -> str | None:
    """That of the locale, if these cells show it. ncu prints scaled values with a point in any locale."""
    grouping, decimal = set(), set()
    for cell in cells:
        if match := _NUMBER.fullmatch(_SPACERS.sub("", cell)):
            marks = re.findall("[.,]", match[1])
            if len(marks) > 1:
                grouping.add(marks[0])
            elif not _GROUPED.fullmatch(match[0]):
                decimal.update(marks)
    if grouping:
        return "." if "," in grouping else ","
    return "," if "," in decimal else "." if decimal else None


def is_ambiguous(cell: str) -> bool:
    """Without `decimal_mark`, as 1.024 is."""
    return bool(_GROUPED.fullmatch(cell))


def total(cell: str) -> str:
    """Without its instances, or the GUI's count of them: `TOTAL {COUNT}`."""
    return cell.partition(" (")[0].partition("{")[0].strip()


def whole(cell: str) -> int | None:
    if cell.isdecimal() and len(cell) <= 18:
        return int(cell)
    cell = re.sub(r"[.,]00?$", "", cell)
    return int(re.sub(r"\D", "", cell)) if re.fullmatch(r"\d{1,18}|\d{1,3}(\D\d{3}){1,5}", cell) else None


def number(cell: str, mark: str, scale: int = 1) -> int | float | None:
    if cell.lower().lstrip("-") == "nan":
        return math.nan
    if not (match := _NUMBER.fullmatch(_SPACERS.sub("", cell))) or (scale > 1 and _ROUNDED_AWAY.fullmatch(cell)):
        return None
    whole, fraction = match[1], ""
    grouped = _GROUPED.fullmatch(match[0])
    if not (grouped and grouped[1] != mark) and (parts := re.fullmatch(r"(.*)[.,](\d*)", whole)):
        whole, fraction = parts.groups()
    if not whole.lstrip("-+").isdigit() and not _GROUPED.fullmatch(whole):
        return None
    value = Decimal(f"{re.sub('[.,]', '', whole)}.{fraction}{match[2] or ''}") * scale
    return int(value) if value == int(value) else float(value)


def values(cell: str, unit: str, mark: str) -> Values | None:
    """`TOTAL`, `TOTAL (VALUE; ...)` or `TOTAL (LABEL: VALUE; ...)`, as `--print-metric-instances` chooses."""

    def read(text: str) -> Value | None:
        found = number(text, mark, scale_of(unit))
        return text if found is None and not unit and text.lower() not in _ABSENT else found

    before, _, listed = re.sub(r" ?\{\d+\}$", "", cell).partition("(")
    if listed and (not listed.endswith(")") or (before and number(before.strip(), mark) is None)):
        return None if (text := read(cell)) is None else Values(text)
    value = read(before.strip())
    if unit in ("Kbyte", "Kbyte/block") and isinstance(value, int) and re.search(r"[.,]\d\d? ?$", before):
        # Two decimals round to 10 bytes. 32.77 is 32 KiB, and two bytes more could cost a block.
        value = max(range(value - 5, value + 6), key=lambda size: size & -size if size else math.inf)
    if not listed or listed.startswith("0x"):  # those by address say nothing without the code
        return None if value is None else Values(value)
    labels, _, instances = zip(*(item.rpartition(": ") for item in listed[:-1].split("; ")), strict=True)
    return Values(value, list(map(read, instances)), labels if all(labels) else ())


def with_ranges_escaped(line: str) -> str:
    """ncu does not double the quotes in a range's name, which makes its line invalid CSV."""
    return _RANGE_IN_A_LINE.sub(lambda found: found[0].replace('"', '""'), line)


def ranges(cell: str, nested: bool) -> tuple[Range, ...]:
    """Each is in quotes. A stack follows its thread's ID, and a start/end range begins with its own."""
    found = []
    for domain, name in _RANGE.findall(cell):
        if not nested:
            domain, _, name = name.partition(":")
        found.append(Range(None if domain == DEFAULT_DOMAIN else domain, name.rstrip("\0"), nested))
    return tuple(found)
