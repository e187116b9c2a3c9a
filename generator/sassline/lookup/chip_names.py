"""Finds the chip that a user names by its die, its compute capability or a GPU model."""

import difflib
import re
from collections.abc import Sequence

from sassline.errors import UserError
from sassline.inputs.binaries.targets import Target
from sassline_core.hardware.chips import CHIPS, dotted

CC_OF_DIE = {die: cc for cc, chip in CHIPS.items() for die in chip.dies}

_DIE_OF = {name: die for chip in CHIPS.values() for die, names in chip.dies.items() for name in (die, *names.split())}


def capability(text: str) -> int | None:
    return target.cc if (target := Target.parsed(text)) else None


def described(dies: Sequence[str]) -> str:
    """`gh100 (cc 9.0)`, `cc 7.0, 7.5 (tu116, tu117)` or `every chip`."""
    if len(dies) in (1, len(CC_OF_DIE)):
        return "every chip" if dies[1:] else f"{dies[0]} (cc {dotted(CC_OF_DIE[dies[0]])})"
    parts = []
    for cc, chip in CHIPS.items():
        if among := [die for die in chip.dies if die in dies]:
            parts.append(dotted(cc) + ("" if len(among) == len(chip.dies) else f" ({', '.join(among)})"))
    return f"cc {', '.join(parts)}"


def die_named(text: str, option: str = "--chip ") -> str:
    """`gh100`, `9.0`, `sm_90a`, `H100` and `NVIDIA H100 80GB HBM3` all name one die."""
    if (cc := capability(text)) is not None:
        if cc not in CHIPS:
            known = ", ".join(map(dotted, CHIPS))
            raise UserError(f"{option}{text}: compute capability {dotted(cc)} is not one of {known}")
        return next(iter(CHIPS[cc].dies))
    words = re.findall(r"[a-z0-9]+", text.lower())
    for length in (3, 2, 1):
        for start in range(len(words) - length + 1):
            if die := _DIE_OF.get("".join(words[start : start + length])):
                return die
    near = difflib.get_close_matches("".join(words), _DIE_OF, n=3)
    hint = f"did you mean {' or '.join(near)}?" if near else "give a die (gh100), a capability (9.0) or a model (H100)"
    raise UserError(f"{option}{text}: no such chip; {hint}")
