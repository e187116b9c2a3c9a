"""Looks for stalls: the time per instruction of each step of the analysis, over branches.cu and any CUDA libraries.

Needs `make tools`, but no GPU. Ends with 1 if a target is missed. Of a library it takes a seeded sample of cubins.
"""

import argparse
import gc
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from sassline.inputs.binaries.cubin import Cubin
from sassline.inputs.binaries.listings import Disassembly
from sassline.inputs.binaries.targets import Target
from sassline_core.count.integer.work import work_of
from sassline_core.count.mma.sites import Sites
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing
from sassline_core.sass.loops import Loops
from tools import toolchain
from tools.bench import inspect
from tools.recorded import WORKLOADS

STEPS = (Flow, Loops, work_of, Sites)
LINEAR = 1.5
"""How much more an instruction may cost in a kernel of ten times the branches. Quadratic would be 10."""
STALL = 10
"""How much more an instruction may cost in the worst kernel than in the median one."""
SHORTEST = 200
"""Instructions. The time of a shorter kernel is mostly noise."""


def microseconds(listing: Listing) -> list[float]:
    """CPU time per instruction, for each step."""
    listing, costs = Listing(listing.cc, listing.pcs, listing.lines), []
    gc.collect()
    gc.freeze()
    for step in STEPS:
        start = time.process_time()
        listing.once(step)
        costs.append((time.process_time() - start) * 1e6 / len(listing.pcs))
    return costs


def sample(library: Path, target: str, kernels: int) -> Iterator[tuple[str, Listing]]:
    with toolchain.on_path(), tempfile.TemporaryDirectory() as folder:
        inspect.sample(library, [target], kernels, Path(folder))
        for cubin in sorted(Path(folder).iterdir()):
            disassembly = Disassembly(cubin)
            for kernel in Cubin(cubin.read_bytes()).kernels:
                yield kernel.symbol, disassembly.code(kernel.symbol, Target.named(target).cc).listing


def shown(costs: list[float]) -> str:
    return ", ".join(f"{step.__name__} {cost:.1f}" for step, cost in zip(STEPS, costs, strict=True))


def judge(name: str, value: float, most: float) -> bool:
    print(f"  {name}: {value:.2f} (at most {most}: {'met' if value <= most else 'MISSED'})", flush=True)
    return value <= most


def branches(target: str) -> bool:
    print("branches.cu, microseconds per instruction")
    listings, totals = toolchain.disassemble(WORKLOADS / "branches.cu", target), []
    for name in ("few_branches", "many_branches"):
        costs = min((microseconds(listings[name]) for _ in range(3)), key=sum)
        print(f"  {name}, {len(listings[name].pcs):,} instructions: {shown(costs)}")
        totals.append(sum(costs))
    return judge("many over few", totals[1] / totals[0], LINEAR)


def sweep(library: Path, target: str, most: int) -> bool:
    kernels = ((name, code) for name, code in sample(library, target, most) if len(code.pcs) >= SHORTEST)
    rows = sorted(((microseconds(code), len(code.pcs), name) for name, code in kernels), key=lambda row: -sum(row[0]))
    median = statistics.median(sum(costs) for costs, _, _ in rows)
    print(f"{library.name}, {len(rows):,} kernels: a median of {median:.1f} microseconds per instruction")
    for costs, length, name in rows[:5]:
        print(f"  {name[:70]}, {length:,} instructions: {shown(costs)}")
    return judge("the worst over the median", sum(rows[0][0]) / median, STALL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="*", type=Path, help="such as libtorch_cuda.so and libcublas.so")
    parser.add_argument("--target", default="sm_90")
    parser.add_argument("--kernels", type=int, default=500, help="of each library")
    arguments = parser.parse_args()
    met = [
        branches(arguments.target),
        *(sweep(path, arguments.target, arguments.kernels) for path in arguments.libraries),
    ]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
