"""A compute capability as users and compilers write it, and the GPUs on which code for it loads."""

import re
from dataclasses import dataclass

from sassline.errors import UserError
from sassline_core.hardware.chips import RENUMBERED

_TARGET = re.compile(r"(?:sm|cc|compute)?[ _-]?([0-9]{1,2})\.?([0-9])([af]?)")
_TEGRA = frozenset((53, 62, 72, 87, 110))


@dataclass(frozen=True, order=True)
class Target:
    cc: int
    variant: str = ""
    """`a` for one chip's own features, and `f` for its family's."""

    @classmethod
    def parsed(cls, text: str) -> "Target | None":
        """Of `9.0`, `90` or `sm_90a`, supported or not. None for any other text."""
        match = _TARGET.fullmatch(text.strip().lower())
        return cls(RENUMBERED.get(cc := int(match[1] + match[2]), cc), match[3]) if match else None

    @classmethod
    def named(cls, text: str) -> "Target":
        if target := cls.parsed(text):
            return target
        raise UserError(f"--target {text}: write it like sm_90, sm_90a or 9.0")

    def loads_on(self, cc: int, is_ptx: bool) -> bool:
        """By the CUDA Programming Guide's rules of binary and PTX compatibility. Tegra has no binary compatibility."""
        if self.variant == "a" or (not is_ptx and _TEGRA & {self.cc, cc}):
            return self.cc == cc
        return self.cc <= cc and (self.cc // 10 == cc // 10 or (is_ptx and not self.variant))
