"""The verdict: the limit, the floor, and the changes in order. The fields of `Verdict` are the JSON interface."""

from collections import defaultdict
from collections.abc import Mapping

from sassline_core.advice import kinds, savings
from sassline_core.advice.debug import DEBUG_BUILD
from sassline_core.advice.floor import floor
from sassline_core.advice.hot_spots import HotSpot, hot_spots
from sassline_core.advice.kernel import Kernel
from sassline_core.advice.kinds import KINDS
from sassline_core.advice.proposal import Proposal
from sassline_core.advice.record import Kind
from sassline_core.analyses.results import Site
from sassline_core.base.errors import Missing
from sassline_core.base.places import SourceLine
from sassline_core.base.records import Record
from sassline_core.base.wording import listed
from sassline_core.hardware import units
from sassline_core.launch import loads, samples, stalls
from sassline_core.launch.launch import Launch
from sassline_core.model import counters
from sassline_core.model.demand import LATENCY, LAUNCH_RATE, evenness
from sassline_core.model.policies import ABOUT_AS_MUCH, ENOUGH, NOTABLE_PCT, REWRITE, WORTHWHILE_PCT
from sassline_core.sass.listing import Listing
from sassline_core.sass.sources import own_lines

KEY = "verdict"
IDLE_SMS, LAUNCH_OVERHEAD = "idle_sms", "launch_overhead"
METRICS = (*counters.METRICS, *kinds.METRICS, stalls.MEMORY, *samples.METRICS)

_MOST_SITES, _MOST_NAMED = 12, 4


class Change(Record):
    cause: str
    saves_pct: float | None
    saves_pct_range: tuple[float, float] | None
    source: SourceLine | None
    advice: str
    form: str | None
    alters_precision: bool
    evidence: dict[str, float]
    next_limit: str | None
    sites: tuple[Site, ...]
    condition: str | None = None


class Verdict(Record):
    limit: str | None
    busiest: str
    busiest_pct: float
    waits_pct: dict[str, float] | None
    changes: tuple[Change, ...]
    harmless: tuple[str, ...]
    unchecked: tuple[str, ...]
    floor_seconds: float | None = None
    floor_by: str | None = None
    floor_pct: float | None = None
    dram_waste_pct: float | None = None
    unexplained_pct: float | None = None
    hot_spots: tuple[HotSpot, ...] | None = None

    @property
    def first(self) -> Change | None:
        return self.changes[0] if self.changes else None


def measure(launch: Launch) -> tuple[Verdict, list[Missing]]:
    kernel, (proposals, unchecked), least = launch.once(Kernel), launch.once(kinds.found), launch.once(floor)
    saved = launch.once(savings.by_cause)
    worthwhile = [cause for cause in proposals if saved[cause] >= WORTHWHILE_PCT or proposals[cause].demand is None]
    ranked = sorted(worthwhile, key=lambda cause: _merit(KINDS[cause], proposals[cause], saved[cause]), reverse=True)
    present = (cause for cause, each in proposals.items() if each.places is not None and each.share_pct >= NOTABLE_PCT)
    busiest = kernel.model.counted.busiest
    result = Verdict(
        limit=limit(kernel),
        busiest=busiest.unit.key,
        busiest_pct=busiest.pct,
        waits_pct=kernel.model.stalled and {reason: 100 * share for reason, share in kernel.model.stalled.items()},
        changes=tuple(_change(kernel, cause, proposals[cause], saved[cause]) for cause in ranked),
        harmless=tuple(cause for cause in present if cause not in worthwhile),
        unchecked=unchecked,
    )
    if DEBUG_BUILD.cause in proposals:  # its work and its waits are not those of the real build
        return result._replace(waits_pct=None), []
    result = result._replace(hot_spots=hot_spots(kernel))
    if least:
        left = savings.together(kernel, filter(None, (proposals[cause].demand for cause in ranked))) - least.seconds
        result = result._replace(
            floor_seconds=least.seconds,
            floor_by=least.by,
            floor_pct=100 * least.seconds / launch.seconds,
            dram_waste_pct=100 * (1 - least.dram_needed),
            unexplained_pct=100 * max(0.0, left) / launch.seconds,
        )
    names = [cause.replace("_", " ") for cause in unchecked if cause != DEBUG_BUILD.cause or len(unchecked) == 1]
    if len(names) > _MOST_NAMED + 1:
        names[_MOST_NAMED:] = [f"{len(unchecked) - _MOST_NAMED} other causes"]
    return result, [Missing(KEY, f"the verdict could not look for {listed(names, 'or')}")] if names else []


def _merit(kind: Kind, proposal: Proposal, pct: float) -> tuple[bool, float]:
    """For the order alone. Among notable savings, a small and an exact change each count for more."""
    alters_precision = kind.remedy(proposal.form).alters_precision
    return pct >= NOTABLE_PCT, pct * (REWRITE if kind.is_rewrite else 1) * (ABOUT_AS_MUCH if alters_precision else 1)


def limit(kernel: Kernel) -> str | None:
    """The unit that the Bound section names. Where that names none, what the model finds."""
    launch, busiest, demand = kernel.launch, kernel.model.counted.busiest, kernel.demand
    if busiest.pct >= units.BUSY_PCT:
        return busiest.unit.key
    if loads.unbounded(launch):
        return None
    if 2 * demand.fixed_seconds >= launch.seconds:
        return LAUNCH_OVERHEAD
    limits = kernel.model.counted.demand._replace(long_blocks=demand.long_blocks).limits()
    del limits[LATENCY]
    key = max(limits, key=limits.__getitem__)
    is_full = limits[key] >= ABOUT_AS_MUCH * launch.seconds
    if is_full and (key == LAUNCH_RATE or not units.UNITS[key].per_sm):
        return key
    is_uneven = evenness(demand.blocks, demand.sms) / kernel.model.counted.imbalance < ENOUGH
    return IDLE_SMS if is_full and is_uneven else LATENCY


def _change(kernel: Kernel, cause: str, proposal: Proposal, pct: float) -> Change:
    remedy, fields = KINDS[cause].remedy(proposal.form), proposal.evidence._asdict()
    text = remedy.triton if kernel.is_triton and remedy.triton else remedy.text
    sites = _sites(kernel.code.listing, proposal.places) if proposal.places else ()
    limits = proposal.demand.limits() if proposal.demand and not loads.unbounded(kernel.launch) else {}
    return Change(
        cause=cause,
        saves_pct=pct if proposal.demand else None,
        saves_pct_range=savings.error_range(kernel, KINDS[cause], proposal.form, pct) if proposal.demand else None,
        source=sites[0].source if sites else None,
        advice=f"{proposal.evidence.words(proposal.form)} {text.format(**fields)}"
        + " This alters precision." * remedy.alters_precision,
        form=proposal.form,
        alters_precision=remedy.alters_precision,
        evidence={name: value for name, value in fields.items() if isinstance(value, int | float)},
        next_limit=max(limits, key=limits.__getitem__, default=None),
        sites=sites,
        condition=remedy.condition,
    )


def _sites(listing: Listing, places: Mapping[int, float]) -> tuple[Site, ...]:
    """The instructions of the line with most of the flaw come first."""
    lines, weights = listing.once(own_lines), defaultdict[SourceLine | None, float](float)
    for at, weight in places.items():
        weights[lines[at]] += weight if lines[at] else 0
    ranked = sorted(places, key=lambda at: (-weights[lines[at]], -places[at], at))
    return tuple(Site(listing.pcs[at], lines[at], listing.offset(at)) for at in ranked[:_MOST_SITES])
