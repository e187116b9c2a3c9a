"""Pairs each launch with the same work in a report from another number of SMs, for `--refine-with`."""

import math
from collections.abc import Iterable, Sequence
from pathlib import Path

from sassline.errors import UserError
from sassline.inputs.origin import Origin, Part
from sassline.inputs.reader import open_source
from sassline.run.results import identify
from sassline_core.analyses.bound.entry import QUICK_SET
from sassline_core.base.errors import Unavailable
from sassline_core.launch import loads
from sassline_core.launch.launch import Launch

_SAME_WORK = 0.04

_Work = tuple[object, int]


class SecondReport:
    def __init__(self, path: Path, reader: Path | None) -> None:
        self._path, self._source = path, open_source(path, reader)
        if self._source.problems:
            raise UserError(self._source.problems[0])
        firsts: dict[_Work | None, Origin] = {}
        for part in self._source.parts(self._source.origins):
            for launch in part.launches(None):
                firsts.setdefault(_work(launch), launch.origin)
        self._origins = [origin for work, origin in firsts.items() if work]

    def parts_for(self, origins: Sequence[Origin]) -> list[Part]:
        names = {origin.name for origin in origins}
        return list(self._source.parts([origin for origin in self._origins if origin.name in names]))

    def useless(self) -> str:
        return (
            f"{self._path} refines nothing: it needs the same kernel, grid, block and input, "
            f"profiled on the same GPU model with another number of SMs and at least --set {QUICK_SET}"
        )


class Companions:
    def __init__(self, launches: Iterable[Launch]) -> None:
        self._by_work = {_work(launch): launch for launch in launches}

    def of(self, launch: Launch) -> Launch | None:
        if not (self._by_work and (work := _work(launch))):
            return None
        shape, size = work
        near = (self._by_work.get((shape, size + step)) for step in (0, -1, 1))
        return next((other for other in near if other and other.sms != launch.sms), None)


def _work(launch: Launch) -> _Work | None:
    """Launches of one shape can do different amounts of work, so their instructions must agree too."""
    try:
        size = round(math.log1p(loads.instructions(launch)) / _SAME_WORK)
    except Unavailable:
        return None
    identity = identify(launch)
    return (identity.demangled_name, identity.device, identity.grid, identity.block), size
