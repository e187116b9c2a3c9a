"""Analyses one part of a file. A job and its results can be pickled, so any process can do it."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import NamedTuple

from sassline.inputs.origin import Part, SavedLaunch
from sassline.run import code_rows, tuning
from sassline.run.companions import Companions
from sassline.run.packed import pack
from sassline.run.request import Request
from sassline.run.results import LaunchResult, analyse_launch
from sassline_core.launch.executed import forget_older_listings


class Analysed(NamedTuple):
    id: int
    packed: bytes
    faults: Sequence[str]
    refined: bool


@dataclass(frozen=True)
class Job:
    request: Request
    part: Part
    companions: Sequence[Part]

    def __iter__(self) -> Iterator[Analysed]:
        request = self.request
        companions = Companions(launch for part in self.companions for launch in part.launches(None))
        last_code = None
        for launch in self.part.launches(request.settings):
            launch.companion = companions.of(launch)
            code = launch.module, launch.origin.mangled_name
            is_new, last_code = code != last_code, code
            with tuning.on_one_core() if is_new and request.owns_process else nullcontext():
                result, faults = self._analyse(launch)
            forget_older_listings()  # a kernel's launches come together
            yield Analysed(launch.origin.index, pack(result), faults, launch.companion is not None)

    def _analyse(self, launch: SavedLaunch) -> tuple[LaunchResult, list[str]]:
        faults: list[str] = []
        result = analyse_launch(launch, faults.append)
        markers = [marker for finding in result.findings for marker in finding.markers]
        if self.request.hot_lines and not faults:
            result = replace(result, hot_lines=code_rows.hot_lines(launch, {marker.source for marker in markers}))
        if self.request.instructions and not faults:
            result = replace(result, instructions=code_rows.instructions(launch))
        if result.hot_lines or result.instructions:
            result = replace(result, marked=code_rows.instructions_at(launch, {marker.pc for marker in markers}))
        where = f"{launch.origin.file}: launch {launch.origin.index}"
        return result, [f"{where}: {fault}; please report it" for fault in faults]
