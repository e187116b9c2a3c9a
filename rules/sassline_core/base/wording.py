"""Numbers, lists and places as findings print them."""

import re
from collections.abc import Iterable, Sequence

UNKNOWN = "unknown"
_PREFIXES = (
    (1e15, "P"),
    (1e12, "T"),
    (1e9, "G"),
    (1e6, "M"),
    (1e3, "k"),
    (1, ""),
    (1e-3, "m"),
    (1e-6, "u"),
    (1e-9, "n"),
)


def scaled(number: float, unit: str = "") -> str:
    """Three significant digits with an SI prefix: `7.96 TFLOP/s`, `4.43 G`."""
    rounded = float(f"{number:.3g}")
    scale, prefix = next(((s, p) for s, p in _PREFIXES if abs(rounded) >= s), (1, ""))
    return f"{rounded / scale:.3g} {prefix}{unit}".rstrip()


def ops_unit(work: str | None) -> str:
    """Of a type or a path, such as `bf16` or `tensor_int8`. Integer, mixed and unknown work is in ops."""
    return "FLOP" if work and re.search(r"(fp|bf|tf)\d", work) else "op"


def percent(pct: float) -> str:
    """Never 0% for something that is there."""
    if 0 < pct < 0.05:
        return "under 0.1%"
    return f"{pct:.1f}%" if 0 < pct < 9.95 else f"{pct:.0f}%"


def times(factor: float) -> str:
    """`twice`, `2.5 times`, `128 times`"""
    number = f"{factor:.2g}" if factor < 10 else f"{factor:,.0f}"
    return "twice" if number == "2" else f"{number} times"


def listed(items: Sequence[str], conjunction: str = "and") -> str:
    return items[0] if len(items) == 1 else f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def some(names: Iterable[str], most: int = 4) -> str:
    distinct = list(dict.fromkeys(names))
    return ", ".join(distinct[:most]) + (f" and {len(distinct) - most:,} more" if len(distinct) > most else "")


def counted(count: float, noun: str) -> str:
    return f"{count:,.0f} {noun}{'' if round(count) == 1 else 's'}"


def located(file: str, line: int) -> str:
    """`gemm.cu:40`. The folder is left out, whichever system wrote the path."""
    name = re.split(r"[/\\]", file)[-1]
    return f"{name}:{line}"
