"""`sassline profile --top`: times every launch, then profiles in full only what makes up most of that time."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from sassline import files
from sassline.inputs import report_files
from sassline.inputs.names import short_names
from sassline.ncu.arguments import Option
from sassline.ncu.profile import Profiler
from sassline.ncu.top.choice import Choice, Shape, choose
from sassline.ncu.top.matching import Matches, match
from sassline.ncu.top.options import Shared
from sassline.ncu.top.splice import Run, spliced
from sassline_core.base.wording import counted, percent

_IMPORT_SASS_SINCE = (2025, 3)


def profile_top(profiler: Profiler, pct: float, shared: Shared, say: Callable[[str], None]) -> tuple[Path | None, int]:
    """The report, if any launch was timed, and the exit code of the first run of ncu that failed.

    Whatever was measured is saved, even if a run fails. Without `-o`, the report lasts as long as `profiler`.
    """
    say(f"the program will run twice: to time every launch, and then to profile those that take {pct:g}% of the time")
    if shared.note:
        say(shared.note)
    without_code = [("--import-sass", "no")] if profiler.version >= _IMPORT_SASS_SINCE else []
    first, code = _run(profiler, "first", [*without_code, *shared.first], shared.program)
    if first is None or not any(launch.seconds for launch in first.launches):
        say("the first run timed no launch, so there is no second")
        return None, code or 2
    second, found, shortfalls = None, Matches({}, {}), []
    if code := code or profiler.interruption:
        shortfalls = [f"the first run ended with {code}, so there is no second, and the report has times alone"]
    else:
        # ncu counts launches, and so ends the program, apart for each shape. Whether it counts those of several
        # processes together or apart, a count by shape reaches every shape.
        one_process = len({launch.process for launch in first.launches}) == 1
        counting = [False] if shared.kills else [True, False] if one_process else [True]
        by_call = {"--nvtx-include", "--launch-skip-before-match", "--range-filter"}.isdisjoint(dict(shared.second))
        choice = choose(first.launches, pct, counting, by_call)
        say(
            f"second run: {len(choice.launches):,} of the {len(first.launches):,} launches, for the "
            f"{counted(len(choice.shapes), 'shape')} of kernels with {percent(sum(choice.shapes.values()))} of the time"
        )
        count = [("--launch-count", str(len(choice.launches)))] if shared.kills else []
        second, code = _run(profiler, "second", [*choice.options, *count, *shared.second], shared.program)
        found = match(first.launches, choice.launches, second.launches if second else [])
        shortfalls = list(_shortfalls(first, choice, found))
    report = _target(shared, say) or profiler.scratch / "program.ncu-rep"
    with files.replacing(report) as file:
        report_files.write(spliced(first, second or first, found.of), file, report)
    for line in shortfalls:
        say(line)
    return report, code


def _run(profiler: Profiler, name: str, options: Sequence[Option], program: Sequence[str]) -> tuple[Run | None, int]:
    path = profiler.scratch / name
    code = profiler.run([("--export", str(path).replace("%", "%%")), *options], program)
    report = next(profiler.scratch.glob(f"{name}.ncu-rep*"), None)
    return (Run(report) if report and report.stat().st_size else None), profiler.interruption or code


def _shortfalls(first: Run, choice: Choice, found: Matches) -> Iterator[str]:
    names = {launch.shape: launch.name for launch in first.launches}
    short = short_names(names.values())

    def called(shapes: Iterable[Shape]) -> str:
        return ", ".join(f"{short[names[one]]} {one.grid}x{one.block}" for one in shapes)

    for reason in dict.fromkeys(found.doubts.values()):
        yield (
            f"since {reason}, these profiles may stand in the place of other launches of the same kernel and shape: "
            + called(shape for shape, doubt in found.doubts.items() if doubt == reason)
        )
    profiled = {first.launches[position].shape for position in found.of}
    if lacking := {wanted: pct for wanted, pct in choice.shapes.items() if wanted not in profiled}:
        yield (
            f"the second run lacked kernels with {percent(sum(lacking.values()))} of the time, "
            f"which have their times alone: {called(lacking)}"
        )


def _target(shared: Shared, say: Callable[[str], None]) -> Path | None:
    """A name of its own, if another run has taken the one that was free when this one began."""
    target = shared.report
    if target and target.exists() and not shared.overwrite:
        others = (target.with_stem(f"{target.stem}-{number}") for number in itertools.count(2))
        target = next(other for other in others if not other.exists())
        say(f"{shared.report} has appeared meanwhile, and is kept")
    return target
