"""The speed of `sassline report`, as ratios within one run. Needs no GPU. Ends with 1 if a target is missed.

Every figure is that of a whole process, start-up included: the least wall time of the repeats, and its peak memory,
with its workers.
Growth is judged by user CPU time, since what a page fault costs varies severalfold in a virtual machine.

`--only programs REPORT...` times your own reports. `--only launches --launches 100000` is the limit, and writes 9 GB
to TMPDIR.
"""

import argparse
import lzma
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from sassline.inputs import framing, schema
from sassline.inputs.reader import open_report

REPORTS = Path(__file__).resolve().parents[2] / "fixtures" / "reports"
GIB = 1 << 30
LINEAR = 1.5
"""How much more a launch or an instruction may add in the large case than in the small one. Quadratic would be 10."""

WALK = """
import sys, ncu_report
for actions in ncu_report.load_report(sys.argv[1]):
    for index, action in enumerate(actions):
        if sys.argv[2] == "all" or index == int(sys.argv[2]):
            pcs = action["inst_executed"].correlation_ids()
            for instance in range(pcs.num_instances()):
                action.sass_by_pc(pcs.as_uint64(instance))
"""


class Cost(NamedTuple):
    seconds: float
    user_seconds: float
    memory: int

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s ({self.user_seconds:.2f} s user), {self.memory >> 20} MiB"


class Target(NamedTuple):
    name: str
    value: float
    most: float


def resident(process: int) -> int:
    """The memory of a process and its descendants, on Linux. Shared pages count for each."""
    with suppress(OSError):
        folder = Path("/proc", str(process))
        own = int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
        children = [int(child) for path in folder.glob("task/*/children") for child in path.read_text().split()]
        return own + sum(map(resident, children))
    return 0


def run(words: list[object]) -> Cost:
    start, together = time.perf_counter(), 0
    process = subprocess.Popen([sys.executable, *map(str, words)], stdout=subprocess.DEVNULL)
    while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
        together = max(together, resident(process.pid))
        time.sleep(0.02)
    _, status, usage = ended
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{words} ended with {process.returncode}")
    alone = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - start, usage.ru_utime, max(alone, together))


def measure(repeats: int, commands: dict[str, list[object]]) -> list[Cost]:
    """The commands take turns, so that a busy spell of the machine slows them all."""
    rounds = [[run(words) for words in commands.values()] for _ in range(repeats)]
    costs = [Cost(*map(min, zip(*column, strict=True))) for column in zip(*rounds, strict=True)]
    for name, cost in zip(commands, costs, strict=True):
        print(f"  {name}: {cost}", flush=True)
    return costs


def report(*words: object) -> list[object]:
    return ["-m", "sassline", "report", *words]


def unpacked(name: str, folder: Path) -> Path:
    path = folder / f"{name}.ncu-rep"
    path.write_bytes(lzma.decompress((REPORTS / f"{name}.ncu-rep.xz").read_bytes()))
    return path


def relaunched(source: Path, launches: int, folder: Path) -> Path:
    """A copy of a report whose launches are repeated in turn until there are this many."""
    target = folder / f"{source.stem}-{launches}.ncu-rep"
    with target.open("wb") as copy:
        opened, again = open_report(source), []
        copy.write(opened.start)
        for header, entries in opened.blocks():
            copy.write(framing.framed_block(header, entries))
            header.StringTable.ClearField("Strings")
            again += [framing.framed_block(header, [entry]) for entry in entries if entry.kind == schema.KERNEL]
        copy.writelines(islice(cycle(again), launches - len(opened.origins)))
    return target


def programs(_: Path, options: argparse.Namespace) -> Iterator[Target]:
    for path in options.reports:
        commands = {"bare sass_by_pc walk": ["-c", WALK, path, "all"], f"report {path.name}": report(path)}
        bare, ours = measure(options.repeats, commands)
        yield Target("time over the bare walk", ours.seconds / bare.seconds, 2)


def launches(folder: Path, options: argparse.Namespace) -> Iterator[Target]:
    """Run once, since it is long."""
    source = options.relaunch or unpacked("kinds-many", folder)
    commands = {
        f"{count:,} launches": report(relaunched(source, count, folder), "--format", options.format)
        for count in (options.launches // 10, options.launches)
    }
    least, small, large = measure(1, {"1 launch": report(unpacked("markup", folder)), **commands})
    yield from growth("launch", least, small, large)
    yield Target("GB over all processes", large.memory / 1e9, 1.5 * max(options.launches / 10_000, 1))


def instructions(folder: Path, options: argparse.Namespace) -> Iterator[Target]:
    path = unpacked("long-code", folder)
    commands = {
        "a short kernel": report(unpacked("markup", folder)),
        "5,000 instructions": report(path, "--launch", 0),
        "50,000 instructions": report(path, "--launch", 1),
        "the reader alone": ["-c", WALK, path, 1],
    }
    least, small, large, reader = measure(options.repeats, commands)
    yield from growth("instruction", least, small, large)
    yield Target("GiB above the reader's own", (large.memory - reader.memory) / GIB, 1)


def growth(unit: str, least: Cost, small: Cost, large: Cost) -> Iterator[Target]:
    """The large case is ten times the small one. What every run costs is taken off both, lest it hide the growth."""
    for name, base, one, ten in zip(("time", "memory"), least[1:], small[1:], large[1:], strict=True):
        yield Target(f"{name} per {unit}, large over small", (ten - base) / (one - base) / 10, LINEAR)


def main() -> int:
    benchmarks = {benchmark.__name__: benchmark for benchmark in (programs, launches, instructions)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", choices=benchmarks)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("reports", nargs="*", type=Path, help="of programs, recorded with --set sassline")
    parser.add_argument("--launches", type=int, default=10_000)
    parser.add_argument("--relaunch", type=Path, metavar="REPORT", help="whose launches to repeat")
    parser.add_argument("--format", default="json", help="of the many launches")
    arguments = parser.parse_args()
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        # Cached bytecode, as an installed package has.
        os.environ.update(PYTHONDONTWRITEBYTECODE="", PYTHONPYCACHEPREFIX=folder)
        for words in (report(REPORTS / "integer-basic.ncu-rep.xz"), ["-c", "import ncu_report"]):
            run(words)
        for name in [arguments.only] if arguments.only else benchmarks:
            print(name, flush=True)
            for target in benchmarks[name](Path(folder), arguments):
                met = target.value <= target.most
                print(f"  {target.name}: {target.value:.2f} (at most {target.most}: {'met' if met else 'MISSED'})")
                missed |= not met
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
