"""Many launches that are over before the host can make the next."""

from collections.abc import Iterator, Sequence

from sassline.program.advice.kind import LAUNCH_SECONDS, Kind, Part, is_unknown, launches_of
from sassline.program.calls import Call
from sassline.program.launches import time_of

_SHORT_SECONDS = 2 * LAUNCH_SECONDS
_FEWEST, _LEAST_SHARE = 10, 0.15


def _find(calls: Sequence[Call]) -> Iterator[Part]:
    every = launches_of(calls)
    eager = (launch for launch in every if not (launch.origin.from_graph or launch.origin.autotuning))
    short = [launch for launch in eager if 0 < time_of(launch) <= _SHORT_SECONDS]
    if len(short) >= _FEWEST and sum(map(time_of, short)) >= _LEAST_SHARE * sum(map(time_of, every)):
        yield Part(short, None, origin=short[0].origin)


def _words(parts: Sequence[Part]) -> str:
    short = parts[0].launches
    capture, measure = "a CUDA graph", "compare the wall time with this total, or run nsys"
    if any(launch.origin.library for launch in short):
        capture += ', with torch.cuda.graph or torch.compile(mode="reduce-overhead")'
    return (
        f"{len(short):,} launches take {1e6 * _SHORT_SECONDS:g} us or less each, so the GPU probably waits for the "
        f"host between them. Fuse them, or capture {capture}. ncu does not see those gaps: to measure them, {measure}."
    )


_CONDITION = "they are not in a CUDA graph yet"
KIND = Kind("launch_overhead", "Many short launches", _find, _words, is_unknown, _CONDITION, claims=False)
