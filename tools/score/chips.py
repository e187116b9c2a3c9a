"""The facts of a chip's row, as reports of that chip show them: ARGS="report.ncu-rep ..." or our own."""

import statistics
import sys
from collections import defaultdict
from pathlib import Path

from sassline.inputs.reader import read_launches
from sassline_core.base.errors import Unavailable
from sassline_core.hardware import units
from sassline_core.hardware.chips import CHIPS, dotted
from sassline_core.hardware.metrics import GRID_SIZE, stock
from sassline_core.launch import pipelines, traffic
from sassline_core.model.flow import sm_cycles
from sassline_core.model.policies import SHORT_LAUNCH
from sassline_core.sass import opcodes
from tools.recorded import launches

MANY_BLOCKS = 100


def l1_requests(launch):
    if (mix := pipelines.mix(launch)) is None:
        raise Unavailable("no opcodes")
    count = sum(n for op, n in mix.warps.items() if opcodes.row(op).pipe == opcodes.LSU or op.startswith("BAR"))
    return count / sm_cycles(launch, launch.need(units.L1_REQUESTS))


def port_bytes(launch):
    return launch.need(traffic.L2_READ) / sm_cycles(launch, launch.need(units.PORT_IN))


def sectors_per_tag(launch):
    sectors, requests = (launch.need(stock(f"lts__t_{name}.sum")) for name in ("sectors", "requests"))
    return sectors / launch.need(units.L2_SECTORS) / (requests / launch.need(units.L2_TAGS))


def launch_cycles(launch):
    elapsed = launch.seconds * launch.clock_hz
    if elapsed > SHORT_LAUNCH * launch.chip.launch_cycles:
        raise Unavailable("too long to tell")
    return elapsed - launch.need(stock("sm__cycles_active.max"), stock("sm__cycles_active.avg"))


def cycles_per_block(launch):
    """The least of these is how often an SM can start a block, if some launch has blocks short enough."""
    if (per_sm := launch.need(GRID_SIZE) / launch.sms) < MANY_BLOCKS:
        raise Unavailable("too few blocks to tell")
    return launch.seconds * launch.clock_hz / per_sm


def measured(found):
    """By compute capability and fact, the value of each launch that shows it."""
    values = defaultdict(list)
    for launch in found:
        for fact in (l1_requests, port_bytes, sectors_per_tag, launch_cycles, cycles_per_block):
            try:
                value = fact(launch)
            except (Unavailable, ZeroDivisionError):
                continue
            values[launch.cc, fact.__name__].append(value)
    return values


def main():
    reports = [read_launches(Path(path)) for path in sys.argv[1:]] or map(launches, ("integer", "occupancy", "scaling"))
    for (cc, fact), values in sorted(measured(launch for report in reports for launch in report).items()):
        row = next(getattr(part, fact) for part in (CHIPS[cc], CHIPS[cc].sm, CHIPS[cc].memory) if hasattr(part, fact))
        spread = f"{min(values):.4g} to {max(values):.4g}, median {statistics.median(values):.4g}"
        print(f"{dotted(cc):5}{fact:17}row {row:<7}{len(values):4} launches: {spread}")


if __name__ == "__main__":
    main()
