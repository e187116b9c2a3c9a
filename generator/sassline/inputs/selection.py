"""Chooses launches before they are loaded: by name, ID and NVTX range, as ncu's options of the same names do."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cache, partial

from sassline.errors import UserError
from sassline.inputs import names, nvtx
from sassline.inputs.operators import own_name
from sassline.inputs.origin import Origin
from sassline_core.base.wording import some

_MOST_LISTED = 8

_Test = Callable[[Origin], bool]


class NameBase(StrEnum):
    FUNCTION = "function"
    DEMANGLED = "demangled"
    MANGLED = "mangled"


@dataclass(frozen=True)
class Selection:
    """A launch is kept if it matches one term of each kind that is given, and none of `nvtx_exclude`."""

    kernels: Sequence[str] = ()
    name_base: NameBase = NameBase.FUNCTION
    launches: Sequence[int] = ()
    nvtx_include: Sequence[str] = ()
    nvtx_exclude: Sequence[str] = ()

    def __post_init__(self) -> None:
        self.choose([])  # refuses a bad expression before any file is read

    def choose(self, origins: Sequence[Origin]) -> list[Origin]:
        """Those that are kept, of the launches of one file."""
        excluded = list(map(in_range, self.nvtx_exclude))
        kept = [origin for origin in origins if not any(test(origin) for test in excluded)]
        for kind in filter(None, self.tests(origins)):
            kept = [origin for origin in kept if any(test(origin) for test in kind.values())]
        return kept

    def tests(self, origins: Sequence[Origin]) -> tuple[dict[str, _Test], ...]:
        """Each term by its name, for names, IDs and included ranges."""
        return (
            {term: _name_test(term, self.name_base, origins) for term in self.kernels},
            {f"--launch {index}": partial(_has_index, index) for index in self.launches},
            {f"--nvtx-include {term}": in_range(term) for term in self.nvtx_include},
        )


@dataclass
class Chooser:
    """Applies a selection to one file after another, and then says which of its terms matched in none."""

    selection: Selection
    seen: list[Origin] = field(default_factory=list)
    _matched: set[str] = field(default_factory=set)
    _kept: int = 0

    def choose(self, origins: Sequence[Origin]) -> list[Origin]:
        for kind in self.selection.tests(origins):
            self._matched.update(term for term, test in kind.items() if any(map(test, origins)))
        self.seen += origins
        kept = self.selection.choose(origins)
        self._kept += len(kept)
        return kept

    def short_names(self) -> dict[names.Name, str]:
        """Of all the kernels seen, chosen or not, so that `-k` with one chooses no other."""
        return names.short_names(dict.fromkeys((origin.name, origin.demangled_name or None) for origin in self.seen))

    def unmatched(self) -> dict[str, str]:
        """A message for each term. Empty if no file could be read, which is another problem."""
        if not self.seen:
            return {}
        kernels, indexes, ranges = ([t for t in kind if t not in self._matched] for kind in self.selection.tests([]))
        last = max(origin.index for origin in self.seen)
        messages = {
            **{term: f"-k {term} matches no kernel; {self._kernels(term)}" for term in kernels},
            **{term: f"{term} matches no launch; the last ID is {last}" for term in indexes},
            **{term: f"{term} matches no launch; {self._ranges()}" for term in ranges},
        }
        return messages if messages or self._kept else {"filters": "no launch matches all the filters together"}

    def _kernels(self, term: str) -> str:
        kernels = self.short_names()
        known = f"the kernels are {some(kernels.values(), _MOST_LISTED)}"
        for base in NameBase:
            if any(map(_name_test(term, base, self.seen), self.seen)):
                return f"{known}; it matches with --kernel-name-base {base}"
        if any(term.lower() in f"{name} {demangled}".lower() for name, demangled in kernels):
            return f"{known}; for a part of a name, write regex:PART, and see --kernel-name-base"
        return f"{known}; see also --kernel-name-base"

    def _ranges(self) -> str:
        found = dict.fromkeys(found for ranges in {o.nvtx: None for o in self.seen} for found in ranges)
        if not found:
            return "no launch has an NVTX range, which ncu records only with --nvtx"
        own = (_as_written(one) for one in found if own_name(one))
        return f"the ranges are {some(map(nvtx.expression_of, own), _MOST_LISTED) or 'those of PyTorch alone'}"


def _has_index(index: int, origin: Origin) -> bool:
    return origin.index == index


def in_range(term: str) -> _Test:
    """A range of `record_function` also goes by its name alone, without the fields that PyTorch adds."""
    test = nvtx.range_test(term)
    either = cache(lambda ranges: test(ranges) or test([_as_written(found) for found in ranges]))
    return lambda origin: either(origin.nvtx)


def _as_written(found: nvtx.Range) -> nvtx.Range:
    return found._replace(name=own_name(found) or found.name)


def _name_test(term: str, base: NameBase, origins: Sequence[Origin]) -> _Test:
    """A term that matches no name of this base, as ncu would hold it, may be a name that sassline prints."""
    is_regex = term.startswith("regex:")
    try:
        pattern = re.compile(term.removeprefix("regex:") if is_regex else rf"\A{re.escape(term)}\Z")
    except re.error as error:
        raise UserError(f"-k {term}: not a regular expression: {error}") from None
    search, key = cache(pattern.search), "name" if base == NameBase.FUNCTION else f"{base}_name"

    def as_in_ncu(origin: Origin) -> bool:
        return bool(search(getattr(origin, key)))

    @cache
    def is_printed(name: str, demangled: str) -> bool:
        if is_regex:
            return bool(search(names.short_name(name, demangled)))
        return names.is_called((name, demangled), term)

    if base != NameBase.FUNCTION or any(map(as_in_ncu, origins)):
        return as_in_ncu
    return lambda origin: is_printed(origin.name, origin.demangled_name)
