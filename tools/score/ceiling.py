"""How near to its mix ceiling each kernel of peaks.cu runs, and the highest share in any reports that are given."""

import sys
from pathlib import Path

from sassline.inputs.reader import read_launches
from sassline_core.analyses.integer import limits
from sassline_core.base.errors import Unavailable
from sassline_core.launch import pipelines
from tools.recorded import launches

LEAST_PCT, MOST_PCT = 90, 102


def busiest(launch):
    """The share, and the unit that has it. None where the report cannot tell."""
    try:
        uses = limits.pipe_uses(launch, timed=True)
    except Unavailable:
        return None
    return max(((use.busy_pct, unit) for unit, use in uses.items()), default=None)


def main():
    peaks = {launch.name: busiest(launch) for launch in launches("peaks")}
    for name, (pct, unit) in peaks.items():
        print(f"{name:24}{pct:6.1f}%  {unit}")
    others = [
        (found[0], found[1], f"{Path(path).name}: {launch.name} (cc {launch.cc})")
        for path in sys.argv[1:]
        for launch in read_launches(Path(path))
        if (found := busiest(launch))
    ]
    by_registers = [row for row in others if row[1] == pipelines.REGISTERS]
    for title, rows in (("other launches", others), ("of them set by register reads", by_registers)):
        print(f"{len(rows)} {title}; the highest:")
        for pct, unit, name in sorted(rows, reverse=True)[:8]:
            print(f"  {pct:6.1f}%  {unit:16}{name[:90]}")
    met = all(LEAST_PCT <= pct <= MOST_PCT for pct, _ in peaks.values())
    return int(not met or any(pct > MOST_PCT for pct, _, _ in others))


if __name__ == "__main__":
    sys.exit(main())
