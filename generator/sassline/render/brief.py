"""The answer for a script or a coding agent: the part of the JSON that matters most, within a fixed size.

It starts from a frame whose size is bounded, and gains one piece at a time for as long as it fits.
"""

import json
from collections.abc import Iterator, Sequence
from typing import Any

from sassline.program.application import KernelTime, Saving, application
from sassline.program.next_step import next_step
from sassline.run.results import SCHEMA, LaunchResult, plain
from sassline_core.advice.verdict import Change, Verdict
from sassline_core.base.places import SourceLine

LAUNCH_BYTES, PROGRAM_BYTES = 1_500, 12_000
_MOST_KERNELS, _MOST_CHANGES, _MOST_OF_A_KERNEL, _MOST_SENTENCES = 32, 12, 3, 3
_LEADING = 3
"""The kernels and changes that are told in full before any other is named."""
_NAME_BYTES, _PATH_BYTES = (32, 64, 512), (48, 160, 1024)
"""At first, and after each widening."""
_SENTENCE_BYTES = 280
_IN_FULL = "sassline report FILE --format json [--launch INDEX]"

Json = dict[str, Any]
Piece = tuple[str, int]
"""A kind and a rank. `("change", 2)` is the program's third change, and `("change 1", 2)` the third kernel's second."""


def brief(launches: Sequence[LaunchResult], problems: Sequence[str] = ()) -> Json:
    answer, most = _Answer(launches, problems), LAUNCH_BYTES if len(launches) <= 1 else PROGRAM_BYTES
    for piece in answer.pieces():
        answer.kept.add(piece)
        if len(written(answer.json())) > most:
            answer.kept.remove(piece)
    return answer.json()


def written(answer: Json) -> str:
    """In ASCII, so a character is a byte."""
    return json.dumps(answer, separators=(",", ":"), allow_nan=False) + "\n"


class _Answer:
    def __init__(self, launches: Sequence[LaunchResult], problems: Sequence[str]) -> None:
        self.kept: set[Piece] = {("kernel", 0)}
        self._whole = whole = application(launches)
        self._next, self._problems = next_step(launches, whole, problems), problems
        # Of a single launch, the others would repeat its verdict's.
        self._changes = [change for change in whole.changes if change.by_caller or len(launches) > 1]
        shown: list[KernelTime | Saving] = [*whole.kernels[:_MOST_KERNELS], *self._changes[:_MOST_CHANGES]]
        self._launches = {one.position: launches[one.position] for one in shown}
        self._has_files = len({launch.file for launch in (*self._launches.values(), *launches[:1], *launches[-1:])}) > 1
        self._is_cut = False

    def pieces(self) -> Iterator[Piece]:
        """The most useful first."""
        yield from (("change", 0), ("problem", 0), ("advice", 0), ("path", 0), ("name", 0))
        for rank in range(_LEADING):
            yield from ((what, rank) for what in ("change", "advice", "kernel", "advice 0", "hot spot"))
        yield from (("change 1", 0), ("change 2", 0))
        yield from ((what, rank) for rank in range(_MOST_SENTENCES) for what in ("problem", "note"))
        for rank in range(_LEADING, min(_MOST_KERNELS, max(len(self._whole.kernels), len(self._changes)))):
            yield from ((what, rank) for what in ("change", "advice", "kernel"))
        yield "path", 1
        for what in ("advice 0", "hot spot", "change 1", "change 2", "advice 1", "advice 2"):
            yield from ((what, rank) for rank in range(self._count("kernel", _MOST_KERNELS)))
        yield "name", 1

    def json(self) -> Json:
        whole, self._is_cut = self._whole, False
        kernels = list(map(self._kernel, range(self._count("kernel", _MOST_KERNELS)), whole.kernels))
        changes = list(map(self._saving, range(self._count("change", _MOST_CHANGES)), self._changes))
        problems = [self._sentence(one) for one in self._problems[: self._count("problem", _MOST_SENTENCES)]]
        notes = whole.notes[: self._count("note", _MOST_SENTENCES)]
        step = self._next._replace(reason=self._sentence(self._next.reason))
        rest, verdicts = whole.kernels[len(kernels) :], (self._launches[one.position].verdict for one in whole.kernels)
        left_out = {
            "kernels": len(rest),
            "time_pct": sum(kernel.time_pct or 0 for kernel in rest),
            "kernel_changes": sum(
                len(verdict.changes) - len(kernel["verdict"]["changes"])
                for kernel, verdict in zip(kernels, verdicts, strict=False)
                if verdict
            ),
            "changes": len(self._changes) - len(changes),
            "notes": len(whole.notes) - len(notes),
            "problems": len(self._problems) - len(problems),
            "text": self._is_cut,
        }
        answer = {
            "schema": SCHEMA,
            "next": step,
            "kernels": kernels,
            "application": {**_fields(whole, "launches seconds judged_pct"), "changes": changes, "notes": notes},
            "problems": problems,
            "left_out": {**{key: count for key, count in left_out.items() if count}, "get_with": _IN_FULL},
        }
        rounded: Json = json.loads(json.dumps(plain(answer)), parse_float=lambda text: float(f"{float(text):.4g}"))
        return rounded

    def _kernel(self, rank: int, kernel: KernelTime) -> Json:
        launch = self._launches[kernel.position]
        found = {**self._named(kernel), "seconds": launch.seconds, "launches": kernel.launches}
        found |= {"total_seconds": kernel.seconds, "time_pct": kernel.time_pct} if self._whole.launches > 1 else {}
        if (origin := launch.origin) and (origin.library or origin.op or origin.source):
            op = origin.op and self._name(origin.op)
            found["origin"] = {"library": origin.library, "op": op, "source": self._source(origin.source)}
        is_own = not (origin and origin.owner)
        return found | {
            "roofline": _rates(launch),
            "verdict": launch.verdict and self._verdict(rank, launch.verdict, is_own),
        }

    def _verdict(self, rank: int, verdict: Verdict, is_own: bool) -> Json:
        """Nobody can follow advice on a library's source."""
        count = next(
            (at for at in range(1, _MOST_OF_A_KERNEL) if (f"change {at}", rank) not in self.kept), _MOST_OF_A_KERNEL
        )
        changes = [
            self._change(change, is_own and (f"advice {at}", rank) in self.kept)
            for at, change in enumerate(verdict.changes[:count])
        ]
        found = {**_fields(verdict, "limit floor_seconds floor_by"), "changes": changes}
        found["unchecked_causes"] = len(verdict.unchecked)
        if not verdict.hot_spots:
            found["hot_spots"] = verdict.hot_spots
        elif ("hot spot", rank) in self.kept:
            spot = verdict.hot_spots[0]
            lines = {"source": self._source(spot.source), "waits_for": self._source(spot.waits_for)}
            found["hot_spots"] = [_fields(spot, "samples_pct reason offset") | lines]
        return found

    def _change(self, change: Change, has_advice: bool) -> Json:
        found = _fields(change, "cause saves_pct condition" + " alters_precision" * change.alters_precision)
        found["source"] = self._source(change.source)
        if change.sites and not change.source:
            found["sites"] = [{"offset": change.sites[0].offset}]
        return found | _fields(change, "advice" * has_advice)

    def _saving(self, rank: int, saving: Saving) -> Json:
        found = {**_fields(saving, "cause saves_pct condition by_caller"), "source": self._source(saving.source)}
        found |= {"via": self._source(saving.via)} if saving.via else {}
        named = self._named(saving) if self._whole.launches > 1 else {}
        return found | named | _fields(saving, "advice" * (("advice", rank) in self.kept))

    def _named(self, one: KernelTime | Saving) -> Json:
        """With what `--launch` needs, since a position in the full JSON means nothing here."""
        launch = self._launches[one.position]
        found: Json = {"name": self._name(one.name), "index": launch.index}
        found |= {"short_name": self._name(one.short_name)} if one.short_name != one.name else {}
        return found | ({"file": self._path(launch.file or "")} if self._has_files else {})

    def _count(self, what: str, most: int) -> int:
        """A list has no holes."""
        return next((rank for rank in range(most) if (what, rank) not in self.kept), most)

    def _source(self, source: SourceLine | None) -> SourceLine | None:
        return source and source._replace(file=self._path(source.file))

    def _path(self, path: str) -> str:
        return self._cut(path[::-1], _PATH_BYTES[self._count("path", 2)])[::-1]

    def _name(self, name: str) -> str:
        return self._cut(name, _NAME_BYTES[self._count("name", 2)])

    def _sentence(self, text: str) -> str:
        """A problem starts with a path of any length, and ends with its cause."""
        return self._cut(text[::-1], _SENTENCE_BYTES)[::-1]

    def _cut(self, text: str, most: int) -> str:
        """To `most` bytes of JSON, in which a character can take twelve."""
        if len(json.dumps(text[:most])) <= most:
            return text
        self._is_cut, text = True, text[:most]
        while (over := len(json.dumps(f"{text}...")) - most) > 0:
            text = text[: -(over // 12 or 1)]
        return f"{text}..."


def _fields(record: object, names: str) -> Json:
    return {name: getattr(record, name) for name in names.split()}


def _rates(launch: LaunchResult) -> Json | None:
    if (main := launch.roofline) is None:
        return None
    dram = main.memory.get("dram")
    memory = {"dram": dram and _fields(dram, "bytes_per_second busy_pct")}
    return _fields(main, "work ops_per_second roof_pct") | {"memory": memory}
