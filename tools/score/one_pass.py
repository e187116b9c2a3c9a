"""The class from one pass against that from a full report, and a search for the best list. Needs `make tools`."""

from itertools import product

from sassline_core.analyses.bound import classes
from sassline_core.hardware import metrics, units
from tests.support import edited
from tools.recorded import launches

WORKLOADS = ("integer", "libraries", "mma", "occupancy", "peaks", "scaling")

# The SM's counter slots are what is scarce. Each unit can be counted in these ways, in every supported ncu.
CHOICES = (
    ((units.ISSUE,),),
    ((units.ALU,), ()),
    ((units.FMA_HEAVY,), (units.FMA_HEAVY_ISSUED,), ()),
    ((units.XU,), ()),
    ((units.FP64, units.TENSOR), (units.FP64_OR_TENSOR,), (units.TENSOR,), (units.FP64,), ()),
    ((units.L1_DATA,), ()),
    ((units.PORT_OUT,), (units.PORT_IN,), ()),
)


def pairs():
    """Each launch as profiled in one pass, and as profiled in full."""
    return [pair for name in WORKLOADS for pair in zip(launches(f"{name}-quick"), launches(name), strict=True)]


def _decided(launch):
    found = classes.classify(launch)
    return found and found.decided


def tally(one_pass_and_full):
    """How many are decided, and the names of those that contradict the full report."""
    verdicts = [(quick.name, _decided(quick), _decided(full)) for quick, full in one_pass_and_full]
    decided = [verdict for verdict in verdicts if verdict[1]]
    return len(decided), [name for name, quick, full in decided if quick != full]


def _as_if_collected(chosen, quick, full):
    values = dict.fromkeys(metric.name for ways in CHOICES for way in ways for metric in way)
    for metric in chosen:
        counted = quick.value(metric)
        values[metric.name] = full.value(metric) if counted is None else counted
    return edited(quick, values), full


def main():
    from tools.score.passes import counter_passes

    everyday = list(zip(launches("scaling-validation-quick"), launches("scaling-validation"), strict=True))
    for both in (pairs(), everyday):
        print(f"of {len(both)} launches, one pass decides, and gets wrong: {tally(both)}")
    variable = {metric.name for ways in CHOICES for way in ways for metric in way}
    fixed = [m.name for m in (*metrics.TIMING, *units.ONE_PASS) if 90 in m.chips and m.name not in variable]
    lists, both, rows = [sum(ways, ()) for ways in product(*CHOICES)], pairs(), []
    for chosen in lists:
        if counter_passes([*fixed, *(metric.name for metric in chosen)]) == 1:
            decided, wrong = tally([_as_if_collected(chosen, *pair) for pair in both])
            rows.append((len(wrong), -decided, -len(chosen), [metric.name.split(".")[0] for metric in chosen]))
    print(f"{len(rows)} of {len(lists)} lists take one pass")
    for wrong, decided, _, names in sorted(rows)[:8]:
        print(f"decides {-decided} of {len(both)}, {wrong} wrongly: {' '.join(names)}")


if __name__ == "__main__":
    main()
