"""Fits hardware/costs.py to the training sweeps, changes and pairs. ARGS=--check tests the constants instead."""

import functools
import json
import math
import random
import sys
from pathlib import Path

import numpy as np
from scipy.optimize import least_squares, minimize

from sassline_core.advice import kinds, savings
from sassline_core.advice.floor import floor
from sassline_core.advice.kernel import Kernel
from sassline_core.hardware import costs, units
from sassline_core.hardware.chips import CHIPS
from sassline_core.hardware.metrics import GRID_SIZE, stock
from sassline_core.host.registry import VERDICT
from sassline_core.model.fit import model
from sassline_core.model.policies import COVERAGE
from tools import sweeps
from tools.recorded import FIXTURES, launch
from tools.score import steps, verdict

CALIBRATED = {
    "L2_LATENCY_CYCLES": ("l2_latency", "Of a load that misses L1."),
    "DRAM_LATENCY_NS": ("dram_latency", "What missing L2 adds."),
    "SM_READ_SHARE": ("sm_read", "What one SM reads from L2, over the width of its port."),
}
# Each constant's first guess, and its meaning. A fit stays within `REACH` of the guess.
ALONE = {
    "REQUEST_CYCLES": (8, "What each request to L2 adds to a warp's wait."),
    "L1_TRIP_CYCLES": (35, "A round trip that L1 serves."),
    "SHARED_TRIP_CYCLES": (30, "One to shared memory or a special function."),
    "ISSUE_CYCLES": (2, "For each instruction of a warp that has its scheduler to itself."),
    "DEPENDENCY_CYCLES": (2.5, "What one adds that reads the result of the one before."),
    "CYCLES_PER_INSTRUCTION": (4, "All of those but the trips to memory, where the report has no SASS."),
    "BRANCH_CYCLES": (15, "To resolve a branch and fetch its target."),
    "BARRIER_CYCLES": (80, "A warp's wait at a barrier."),
    "SERVICE_WARPS": (1, "Warps that wait while an SM's busiest unit serves a request."),
    "REFILL_CYCLES": (400, "From the end of a block to the start of the next in its slot."),
    "SLOWEST_WARP_CYCLES": (15, "What each warp adds to a block, which lasts until its slowest one ends."),
    "SM_CYCLES_PER_BLOCK": (95, "How often one SM can start a block."),
    "DRAIN_WAVES": (0.1, "However small the blocks, the SMs end apart by this much of a wave of the present ones."),
    "WAITING_ORDER": (2.3, "How sharp the knee to the shared units is, for a block that only waits for memory."),
    "WORKING_ORDER": (3.2, "The same for one that never does."),
    "SM_ORDER": (7, "How sharp the knee to an SM's own units is."),
    "SM_FULL": (0.92, "The share of its peak at which a unit of an SM is full."),
    "L2_FULL": (0.92, "The same for L2."),
    "DRAM_FULL": (0.92, "The same for DRAM."),
}
RANGE = {
    "RANGE_POINTS": (3, "A saving's error range reaches these points each way."),
    "RANGE_SHARE": (0.25, "And this share of what is saved or of what is left, whichever is less."),
}
BESIDE = {
    "QUEUE_LATENCIES": (0.6, "The delay in the queues when they are half loaded, in L2 latencies."),
    "JOINT_ORDER": (2.3, "Of the norm in which the loads on DRAM and L2 fill those queues."),
    "OTHER_STAGES_WEIGHT": (0.5, "How much L2's load counts where it is not on the path for data, or on one slice."),
    "SLOWEST_REQUEST_ORDER": (0.25, "A trip of n requests waits n to this power times the delay."),
    "LAUNCH_TRIPS": (14, "For code, parameters and the last stores, once in a launch."),
    "PACKETS_IN_FLIGHT": (1900, "The most that an SM has outstanding."),
    "L2_IN_FLIGHT": (10, "The same for L2's work, in even shares of what L2 does within its latency."),
    "SLICE_IN_FLIGHT": (40, "The same for a hot slice."),
    "IN_FLIGHT_ORDER": (3.7, "How sharp the knee is at which those limits take over."),
    "EVICTED_SHARE": (0.5, "Of the misses that a neighbour would cause if all reuse were at random."),
}
KNEE, KNEE_WEIGHT, TOO_FAST_WEIGHT = (1.04, 1.4), 3, 1.75
"""The slowdowns that decide the fewest SMs count more, and so does promising too much."""
MOST_TIMING_SECONDS = 9e-6
"""What events add to a sweep's times."""
FILLS_DRAM_ON = 40
"""A scattered kernel that gains nothing from more SMs than these shows how fast DRAM can be."""
PAIRS_FITTED, PULL_TO_GUESS, FOLDS, REACH = 1500, 0.1, 3, 2
LEAST_FULL = 0.9
"""The training kernels load an SM's pipes, L2 and DRAM further than this."""
SAVING_WEIGHT, PRIOR_WEIGHT = 2, 0.1
"""Against a point of a sweep: the error of a saving, and that of a launch's time before the model is told it."""


def counted(cases):
    starts = min(case.launch.need(stock("sm__cycles_elapsed.max")) / case.launch.need(GRID_SIZE) for case in cases)
    scattered = []
    for case in cases:
        moved = case.launch.once(model).counted.flow
        if moved.scattered > 0.9 and case.needs <= FILLS_DRAM_ON and case.bound.loads_pct["dram"] > 25:
            scattered.append(case.launch.seconds * moved.l2_sectors_per_second / moved.dram_accesses(moved.dram))
    queued = launch("fixes", "total_before").need(units.SLICE_ATOMICS)
    return {
        "QUEUED_FLOAT_ATOMICS": (100 / queued, "How many times as long L2 takes over float atomics on one address."),
        "SCATTERED_CYCLES": (np.median(scattered), "DRAM's time for a sector at random, in cycles of one L2 port."),
        "GPU_CYCLES_PER_BLOCK": (starts, "How often the GPU can start a block."),
    }


@functools.cache
def changes():
    """Each with the causes that its author removed."""
    planted = (pair for name in verdict.SETS[:2] for pair in verdict.pairs(name))
    return [*(steps.Step(*pair) for pair in planted), *steps.ours("training").steps]


def forget(fitted):
    """What was worked out with other constants."""
    for stale in (model, Kernel, kinds.found, floor, savings.by_cause, VERDICT.measure):
        fitted._computed.pop(stale, None)


def saving(step):
    forget(step.before)
    kernel, kind = step.before.once(Kernel), kinds.KINDS[step.causes[0]]
    proposal = all(need.is_met(kernel) for need in kind.needs) and kind.find(kernel)
    return kernel.saving_pct(proposal.demand) if proposal else None


@functools.cache
def estimated():
    return [step for step in changes() if step.causes[0] != "uneven_warps" and saving(step) is not None]


def errors_alone(cases):
    for case in cases:
        forget(case.launch)
        curve = case.launch.once(model).demand.curve
        added = min(MOST_TIMING_SECONDS, max(0, case.microseconds[sweeps.WHOLE] / 1e6 - case.launch.seconds))
        for sms in range(8, 121, 8):
            measured = case.slowdown_on(sms)
            error = math.log((curve.seconds(sms) + added) / (case.launch.seconds + added) / measured)
            yield error * (KNEE_WEIGHT if KNEE[0] < measured < KNEE[1] else 1) * (TOO_FAST_WEIGHT if error < 0 else 1)
    for step in estimated():
        yield SAVING_WEIGHT * ((saving(step) or 0) - step.measured) / 100
        yield PRIOR_WEIGHT * math.log(step.before.once(model).counted.demand.seconds / step.before.seconds)


def fit_range():
    """The narrowest range of that shape which holds the stated share of real steps. Planted flaws are easier."""
    real = steps.ours("training").steps
    for step in real:
        forget(step.before)
    shown = [step for step in real if step.predicted]
    off = np.array([abs(step.predicted - step.measured) for step in shown])
    spans = np.array([min(step.predicted, 100 - step.predicted) for step in shown])

    def pinball(constants):
        beyond = off - constants[0] - constants[1] * spans
        return np.mean(np.maximum(COVERAGE * beyond, (COVERAGE - 1) * beyond))

    best = minimize(pinball, [guess for guess, _ in RANGE.values()], method="Powell", bounds=[(1, None), (0, 1)])
    vars(costs).update(zip(RANGE, map(float, best.x), strict=True))


def errors_beside(pairs):
    for pair in pairs:
        yield from np.log(np.divide(pair.predicted(), pair.seconds))


def fit(table, errors, data, tolerated):
    """Leaves the best constants in `costs`. Errors beyond `tolerated` count only in proportion."""
    guesses = np.log([guess for guess, _ in table.values()])

    def residuals(logs):
        vars(costs).update(zip(table, map(math.exp, logs), strict=True))
        return np.r_[list(errors(data)), PULL_TO_GUESS * (logs - guesses)]

    is_share = [name.endswith("_FULL") for name in table]
    bounds = (
        np.where(is_share, math.log(LEAST_FULL), guesses - math.log(REACH)),
        np.where(is_share, 0, guesses + math.log(REACH)),
    )
    options = {"loss": "soft_l1", "f_scale": tolerated, "ftol": 1e-4, "max_nfev": 20, "diff_step": 0.005}
    residuals(least_squares(residuals, guesses, bounds=bounds, **options).x)


def fit_all(cases, pairs):
    fit(ALONE, errors_alone, cases + sweeps.cases("scaling-validation", "scaling-validation-quick"), 0.04)
    for case in cases:
        vars(case).pop("bound", None)
        forget(case.launch)
    fit(BESIDE, errors_beside, pairs[:PAIRS_FITTED], 0.08)


def check(cases, pairs):
    """What halving or doubling each constant costs, and the error on kernels that are left out of the fit."""
    for table, errors, data in ((ALONE, errors_alone, cases), (BESIDE, errors_beside, pairs[:PAIRS_FITTED])):
        best = mean_error(errors, data)
        for name in table:
            value, moved = getattr(costs, name), []
            for factor in (0.5, 2):
                setattr(costs, name, value * factor)
                moved.append(f"{mean_error(errors, data) / best - 1:+7.1%}")
            setattr(costs, name, value)
            print(f"{name:24}", *moved)
    left_out = []
    for fold in range(FOLDS):
        names = set(sorted({case.name for case in cases})[fold::FOLDS])
        touched = [any(case.name in names for case in pair.cases) for pair in pairs]
        fit_all(
            [case for case in cases if case.name not in names],
            [p for p, t in zip(pairs, touched, strict=True) if not t],
        )
        for case in cases:
            vars(case).pop("bound", None)
            forget(case.launch)
        left_out += errors_beside(pair for pair in pairs if all(case.name in names for case in pair.cases))
    off = abs(np.expm1(left_out))
    print(
        f"{len(off)} times of pairs left out: median error {np.median(off):.1%}, {np.mean(off < 0.25):.0%} within 25%"
    )


def mean_error(errors, data):
    return np.mean(np.abs(list(errors(data))))


def write(groups):
    lines = ['"""What things cost on a GPU. Written by `make fit-costs`: edit tools/fit/costs.py instead."""']
    for comment, table in groups.items():
        lines += ["", f"# {comment}"]
        for name, (_, meaning) in table.items():
            lines += [f"{name} = {float(f'{getattr(costs, name):.3g}')}", f'"""{meaning}"""']
    Path(costs.__file__).write_text("\n".join(lines) + "\n")


def main():
    cases, pairs = sweeps.training()
    random.Random(0).shuffle(pairs)
    for each in (*(case.launch for case in cases), *(step.before for step in changes())):
        each.value = functools.cache(each.value)
    if "--check" in sys.argv:
        return check(cases, pairs)
    (rates,) = json.loads((FIXTURES / "calibration-1-latencies.json").read_text())["devices"].values()
    read = counted(cases)
    vars(costs).update({name: rates[key] for name, (key, _) in CALIBRATED.items()})
    costs.SM_READ_SHARE /= CHIPS[90].memory.port_bytes
    vars(costs).update({name: float(value) for name, (value, _) in read.items()})
    fit_all(cases, pairs)
    fit_range()
    return write(
        {
            "Measured by `sassline calibrate` on an H100. A GPU's own calibration replaces them.": CALIBRATED,
            "Read from the reports of the training kernels.": read,
            "Fitted to their times alone on green contexts, and to what the training changes saved.": ALONE,
            "Fitted to their times in pairs.": BESIDE,
            f"Fitted to hold {COVERAGE:.0%} of the savings of the training ladders.": RANGE,
        }
    )


if __name__ == "__main__":
    main()
