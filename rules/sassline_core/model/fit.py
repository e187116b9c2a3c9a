"""Corrects a launch's demand so that it meets the measured times, changing its least certain costs the most."""

import math
from collections.abc import Mapping, Sequence

from sassline_core.base.records import Record
from sassline_core.launch import stalls
from sassline_core.launch.launch import Launch
from sassline_core.launch.samples import Samples, samples
from sassline_core.model import demand, policies
from sassline_core.model.counters import Counted, counted
from sassline_core.model.curve import Curve, root
from sassline_core.model.demand import Demand

TERM_OF_STALL = {
    "memory": demand.GLOBAL_MEMORY,
    "shared_memory": demand.SHARED_MEMORY,
    **dict.fromkeys(("barrier", "fence"), demand.BARRIERS),
    **dict.fromkeys(("dependency", "constants", "sleep"), demand.DEPENDENCIES),
    "fetch": demand.FETCH,
}
"""The other stalls are waits for a busy unit."""

_SERVICE = "service"
_MOST_LIFE = 1e7
_STEPS, _DAMPING, _NUDGE, _SETTLED = 10, 0.6, 0.01, 0.002


class Model(Record):
    counted: Counted
    demand: Demand
    """It takes the measured time."""
    samples: Samples | None
    """None where they are too few to tell anything."""
    stalled: dict[str, float] | None
    """The share of the warps' time, by what they waited for."""

    def with_fewer_requests(self, left: float) -> float:
        """The factor for the waits for global memory, if loads make only that share of their requests to L2."""
        waits = max(self.demand.latency[demand.GLOBAL_MEMORY], self.counted.demand.latency[demand.GLOBAL_MEMORY])
        return 1 - (1 - min(1.0, left)) * self.counted.waits.requests / waits if waits else 1.0


def model(launch: Launch) -> Model:
    """Use with `launch.once`."""
    read = counted(launch)
    prior = read.demand
    life, own, shared, longest = corrections(read, prior.curve, times(launch))
    sampled = launch.once(samples)
    sampled = sampled if sampled and sampled.total >= policies.FEWEST_SAMPLES else None
    stalled = stalls.shares(launch, sampled)
    fitted = _with_units(_with_units(prior, True, own), False, shared)
    fitted = _with_life(fitted, life * prior.curve.block_seconds, launch.seconds - prior.fixed_seconds, stalled)
    long_blocks = longest / fitted.curve.even_seconds(launch.sms)
    fitted = fitted._replace(long_blocks=long_blocks)
    # The knees have moved a little, with the share of global memory in a block's life.
    ratio = (launch.seconds - prior.fixed_seconds) / (fitted.seconds - prior.fixed_seconds)
    everything = dict.fromkeys((*fitted.latency, *(part.follows for part in fitted.busy)), ratio)
    return Model(read, fitted.scaled(everything)._replace(turnover=ratio * fitted.turnover), sampled, stalled)


def times(launch: Launch) -> dict[int, float]:
    """Seconds by SM count, the launch's own last."""
    other = launch.companion
    return {**({other.sms: other.seconds} if other and other.sms != launch.sms else {}), launch.sms: launch.seconds}


def corrections(read: Counted, prior: Curve, measured: Mapping[int, float]) -> tuple[float, float, float, float]:
    """The factors for a curve's three costs, and the seconds of its longest blocks. The last time is met exactly."""
    working = {sms: max(took - prior.fixed_seconds, 0.1 * took) for sms, took in measured.items()}
    *_, sms = working
    order = prior.longest_order
    excess = (1 - read.imbalance**-order) * min(working.values()) ** order
    even = {each: (took**order - excess) ** (1 / order) for each, took in working.items()}
    busy = read.demand.busy
    visible = max(took for part, took in busy.items() if not part.per_sm and part != demand.SCATTERED_DRAM)
    shared_error = policies.SHARED_ERROR + policies.SCATTERED_ERROR * math.log(read.demand.most(False) / visible)
    if prior.even_seconds(max(even)) > even[max(even)]:
        shared_error = max(shared_error, policies.SHARP_KNEE_ERROR)
    logs = [0.0, 0.0, 0.0]
    for _ in range(_STEPS):
        variances = (policies.LIFE_ERROR**2 + policies.LONG_TAIL * logs[0] ** 2, policies.SM_ERROR**2, shared_error**2)
        aims = _likeliest(prior.scaled(*map(math.exp, logs)), logs, variances, even)
        steps = [max(-1.0, min(1.0, _DAMPING * (aim - log))) for aim, log in zip(aims, logs, strict=True)]
        logs = [log + step for log, step in zip(logs, steps, strict=True)]
        if max(map(abs, steps)) < _SETTLED:
            break
    # A unit is never full far below its peak, so the rest of the time is the blocks' life.
    capped = [
        min(log, policies.MOST_ERRORS * error)
        for log, error in zip(logs[1:], (policies.SM_ERROR, shared_error), strict=True)
    ]
    if capped != logs[1:]:
        units = prior.scaled(1, *map(math.exp, capped))
        logs = [math.log(root(lambda life: units.scaled(life).even_seconds(sms) - even[sms], 1, _MOST_LIFE)), *capped]
    ratio = even[sms] / prior.scaled(*map(math.exp, logs)).even_seconds(sms)
    life, own, shared = (ratio * math.exp(log) for log in logs)
    return life, own, shared, excess ** (1 / order)


def _likeliest(curve: Curve, logs: list[float], variances: Sequence[float], even: Mapping[int, float]) -> list[float]:
    """A Kalman filter's update for each time, with the logarithm of time taken as linear around `logs`."""
    more = math.exp(_NUDGE)
    nudged = (curve.scaled(block=more), curve.scaled(sm=more), curve.scaled(shared=more))
    aims = [0.0] * len(logs)
    spread = [[variance * (i == j) for j in range(len(logs))] for i, variance in enumerate(variances)]
    for sms, seconds in even.items():
        now = curve.even_seconds(sms)
        slopes = [math.log(other.even_seconds(sms) / now) / _NUDGE for other in nudged]
        miss = math.log(seconds / now) + _dot(slopes, logs) - _dot(slopes, aims)
        pulls = [_dot(row, slopes) for row in spread]
        total = _dot(pulls, slopes) + policies.TIME_NOISE**2
        aims = [aim + pull * miss / total for aim, pull in zip(aims, pulls, strict=True)]
        spread = [[cell - pulls[i] * pulls[j] / total for j, cell in enumerate(row)] for i, row in enumerate(spread)]
    return aims


def _dot(first: Sequence[float], second: Sequence[float]) -> float:
    return sum(a * b for a, b in zip(first, second, strict=True))


def _with_units(asked: Demand, per_sm: bool, factor: float) -> Demand:
    """The time told only of the busiest unit. The others keep their counted times, but stay behind it."""
    side = {part: took for part, took in asked.busy.items() if part.per_sm == per_sm}
    busiest = max(side, key=side.__getitem__)
    most = side[busiest] * factor
    return asked._replace(busy={**asked.busy, **{part: min(took, most) for part, took in side.items()}, busiest: most})


def _with_life(asked: Demand, seconds: float, working: float, stalled: Mapping[str, float] | None) -> Demand:
    """Splits a block's life as the stalls were measured, as far as latency sets the time or the counters fall short.

    Behind a full unit the stalls are that unit's queue, so there the counters' own split stands.
    """
    shortened = min(1.0, seconds / asked.curve.block_seconds)
    terms, turnover = {**asked.latency, _SERVICE: asked.service_seconds}, shortened * asked.turnover
    total, wanted = sum(terms.values()), (seconds - turnover) * asked.warps
    seen = dict.fromkeys(terms, 0.0)
    for stall, share in (stalled or {}).items():
        seen[TERM_OF_STALL.get(stall, _SERVICE)] += share
    # The rest of the warps' time is shared among the terms that were not measured, as they stand.
    measured = {TERM_OF_STALL.get(stall) for stall in stalled or ()}
    others, rest = {term: took for term, took in terms.items() if term not in measured}, 1 - sum(seen.values())
    for term, took in others.items():
        seen[term] += rest * took / sum(others.values())
    alone = asked.curve._replace(block_seconds=seconds).scaled(sm=0, shared=0).even_seconds(asked.sms)
    weight = min(1.0, max((alone / working) ** 2, 1 - total / wanted))
    terms = {term: wanted * (weight * seen[term] + (1 - weight) * took / total) for term, took in terms.items()}
    served = asked.served_warps * terms.pop(_SERVICE) / asked.service_seconds
    return asked._replace(latency=terms, served_warps=served, turnover=turnover)
