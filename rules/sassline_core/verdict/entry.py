"""The verdict: what it collects, its result, and what is missing from that."""

import re
from collections import defaultdict
from collections.abc import Mapping

from sassline_core.analyses.mma.uses import FormUse
from sassline_core.analyses.occupancy import reading
from sassline_core.analyses.results import Site
from sassline_core.base.errors import Missing
from sassline_core.base.places import SourceLine
from sassline_core.base.records import Record
from sassline_core.base.wording import listed
from sassline_core.hardware import metrics, units
from sassline_core.launch import loads, traffic
from sassline_core.launch.launch import Launch
from sassline_core.sass.listing import Listing
from sassline_core.verdict import accesses, costs, stalls
from sassline_core.verdict.changes import WORTHWHILE_PCT, price, remedies
from sassline_core.verdict.costs import Kernel
from sassline_core.verdict.edits import Evidence, Remedy
from sassline_core.verdict.model import LATENCY, LAUNCH_RATE

KEY = "verdict"
IDLE_SMS, LAUNCH_OVERHEAD = "idle_sms", "launch_overhead"
METRICS = (
    *metrics.TIMING,
    *metrics.EXECUTED_CODE,
    *accesses.METRICS,
    *units.ONE_PASS,
    *units.DETAIL,
    *traffic.METRICS,
    *reading.METRICS,
    costs.BUSIEST_ISSUE,
    stalls.MEMORY,
)

_NEARLY_ALL = 0.75
_NOTABLE_PCT = 10
_MOSTLY_IDLE = 0.9
_TOOLKIT_HEADER = re.compile(r"(?i)(cuda|targets|nvidia).*[/\\]include[/\\]")
_MOST_SITES = 12
_NEARBY = 64
"""Instructions to look back from a toolkit header's, for the line that called it."""


class Change(Record):
    cause: str
    saves_pct: float
    saves_pct_range: tuple[float, float]
    source: SourceLine | None
    advice: str
    """Empty until the presenter words it."""
    form: str | None
    alters_precision: bool
    evidence: Evidence
    next_limit: str | None
    sites: tuple[Site, ...]
    mma: FormUse | None

    @property
    def left_out(self) -> tuple[str, ...]:
        return ("mma",)


class Verdict(Record):
    limit: str | None
    busiest: str
    busiest_pct: float
    waits_pct: dict[str, float] | None
    changes: tuple[Change, ...]
    harmless: tuple[str, ...]
    unchecked: tuple[str, ...]

    @property
    def first(self) -> Change | None:
        return self.changes[0] if self.changes else None


def measure(launch: Launch) -> tuple[Verdict, list[Missing]]:
    kernel, (found, unchecked) = launch.once(Kernel), launch.once(remedies)
    worthwhile = [cause for cause, remedy in found.items() if price(kernel, remedy).pct >= WORTHWHILE_PCT]
    changes = sorted((_change(kernel, cause, found[cause]) for cause in worthwhile), key=lambda each: -each.saves_pct)
    waits = launch.once(stalls.shares)
    result = Verdict(
        limit=limit(kernel),
        busiest=kernel.busiest.unit.key,
        busiest_pct=kernel.busiest.pct,
        waits_pct=waits and {reason: 100 * share for reason, share in waits.items()},
        changes=tuple(changes),
        harmless=tuple(cause for cause in found if cause not in worthwhile and _is_notable(found[cause])),
        unchecked=unchecked,
    )
    if not unchecked:
        return result, []
    names = listed([cause.replace("_", " ") for cause in unchecked], "or")
    return result, [Missing(KEY, f"the verdict could not look for {names}")]


def limit(kernel: Kernel) -> str | None:
    """The unit that the Bound section names. Where that names none, what the model finds."""
    if kernel.busiest.pct >= units.BUSY_PCT:
        return kernel.busiest.unit.key
    if loads.unbounded(kernel.launch):
        return None
    if 2 * kernel.prior.fixed_seconds >= kernel.launch.seconds:
        return LAUNCH_OVERHEAD
    limits = kernel.prior.limits(kernel.cost)
    del limits[LATENCY]
    key = max(limits, key=limits.__getitem__)
    is_full = limits[key] >= _NEARLY_ALL * kernel.launch.seconds
    if is_full and (key == LAUNCH_RATE or not units.UNITS[key].per_sm):
        return key
    return IDLE_SMS if is_full and kernel.cost.balance < _MOSTLY_IDLE else LATENCY


def _is_notable(remedy: Remedy) -> bool:
    """Nearly every kernel has some addressing, or a few instructions of any flaw."""
    is_in_the_code = remedy.places is not None
    return is_in_the_code and remedy.reach == 1 and remedy.evidence.get("instructions_pct", 100) >= _NOTABLE_PCT


def _change(kernel: Kernel, cause: str, remedy: Remedy) -> Change:
    saving = price(kernel, remedy)
    sites = _sites(kernel.code.listing, remedy.places) if remedy.places else ()
    limits = max(kernel.models, key=lambda account: account[1])[0].limits(remedy.cost)
    return Change(
        cause=cause,
        saves_pct=saving.pct,
        saves_pct_range=(saving.least, saving.most),
        source=sites[0].source if sites else None,
        advice="",
        form=remedy.form,
        alters_precision=remedy.alters_precision,
        evidence=remedy.evidence,
        next_limit=None if loads.unbounded(kernel.launch) else max(limits, key=limits.__getitem__),
        sites=sites,
        mma=remedy.mma,
    )


def _sites(listing: Listing, places: Mapping[int, float]) -> tuple[Site, ...]:
    """The instructions of the line with most of the flaw come first."""
    lines = {at: _own_line(listing, at) for at in places}
    weights: dict[SourceLine | None, float] = defaultdict(float)
    for at, line in lines.items():
        weights[line] += places[at] if line else 0
    ranked = sorted(places, key=lambda at: (-weights[lines[at]], -places[at], at))
    return tuple(Site(listing.pcs[at], lines[at]) for at in ranked[:_MOST_SITES])


def _own_line(listing: Listing, at: int) -> SourceLine | None:
    """An intrinsic such as `atomicAdd` has its line in one of the toolkit's headers, where nobody can change it."""
    if listing.sources[at] is None:
        return None
    before = (listing.sources[index] for index in range(at, max(-1, at - _NEARBY), -1))
    return next((line for line in before if line and not _TOOLKIT_HEADER.search(line.file)), listing.sources[at])
