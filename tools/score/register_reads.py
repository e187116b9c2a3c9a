"""The least cycles of the register-read benchmarks, with and without the register file, against those measured."""

import csv
import statistics
from collections import defaultdict

from sassline.builds.loops import unit_cycles
from sassline_core.launch.pipelines import REGISTERS
from sassline_core.sass.listing import Listing
from tools.record.register_reads import SLOTS, benchmarks, text
from tools.recorded import FIXTURES


def shares():
    """By benchmark: the least cycles by the pipes alone, and by the whole model, as shares of the measured."""
    with (FIXTURES / "reports" / "register-reads.csv").open() as file:
        measured = {row["file"]: float(row["cycles"]) for row in csv.DictReader(file)}
    for name, pattern in benchmarks():
        length = len(pattern)
        listing = Listing(90, range(0, 32 * length, 16), [text(pattern, n) for n in range(2 * length)])
        cycles = unit_cycles(
            listing, dict.fromkeys(range(length, 2 * length), SLOTS // length)
        )  # the second time round
        pipes = max(value for unit, value in cycles.items() if unit != REGISTERS)
        yield name, pipes / measured[name], max(cycles.values()) / measured[name]


def main():
    families = defaultdict(list)
    for name, *both in shares():
        families[name.partition("-")[0]].append(both)
    print(f"{'':8}{'loops':>6}   {'pipes alone':<22}with register reads (least, median, most)")
    for family, rows in families.items():
        spans = (
            f"{min(part):5.0%} {statistics.median(part):5.0%} {max(part):5.0%}" for part in zip(*rows, strict=True)
        )
        print(f"{family:8}{len(rows):6}   {'     '.join(spans)}")


if __name__ == "__main__":
    main()
