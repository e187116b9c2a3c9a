"""The launch's arithmetic on each path: the tensor cores by type, FP64, FP32, FP16 and integer."""

from collections import Counter
from collections.abc import Iterable

from sassline_core.base.records import Record
from sassline_core.count.integer.tally import tally
from sassline_core.count.mma import counters
from sassline_core.count.mma.scalar import PATHS, ScalarWork, scalar_work
from sassline_core.count.mma.survey import Survey
from sassline_core.hardware.metrics import Metric, stock
from sassline_core.launch.executed import executed_code, opcode_counts
from sassline_core.launch.launch import Launch
from sassline_core.sass.listing import Listing
from sassline_core.sass.syntax import parse

INTEGER = "integer"
TENSOR = "tensor_"
"""Followed by the input type."""
UNKNOWN_TYPE = "unknown"

STOCK_COUNTERS = {
    path: tuple(
        stock(f"smsp__sass_thread_inst_executed_op_{letter}{operation}_pred_on.sum.per_cycle_elapsed")
        for operation in ("add", "mul", "fma")
    )
    for path, letter in zip(PATHS, "dfh", strict=True)
}
"""What the stock roofline of each path adds up."""


class ScalarPath(Record):
    ops: int | None
    ran: bool | None
    """Whether any real arithmetic did."""
    charted: bool | None
    """Whether any instruction ran that the stock roofline counts."""
    busiest: str | None = None
    """The mnemonic that did most of it."""


def scalar_paths(launch: Launch) -> dict[str, ScalarPath]:
    """Use with `launch.once`."""
    if executed := launch.once(executed_code):
        threads, instructions = executed.threads, executed.listing.instructions
        return _add_up(
            (instructions[index].mnemonic, work, executed.warps[index], threads[index] if threads else None)
            for index, work in executed.listing.once(_arithmetic)
        )
    if counts := launch.once(opcode_counts):
        parsed = ((parse(opcode), opcode, warps) for opcode, warps in counts.warps.items())
        paths = _add_up(
            (found.mnemonic, work, warps, None if counts.threads is None else counts.threads.get(opcode, 0))
            for found, opcode, warps in parsed
            if (work := scalar_work(found))
        )
        half = {opcode.partition(".")[0] for opcode, warps in counts.warps.items() if warps and opcode.startswith("H")}
        if "HFMA2" in half or ("HADD2" in half and not counts.has_modifiers):  # may be moves and conversions
            paths["fp16"] = paths["fp16"]._replace(ops=None, ran=True if "HMUL2" in half else None)
        return paths
    return {path: _from_stock(launch, path, found) for path, found in STOCK_COUNTERS.items()}


def ops_by_path(launch: Launch, found: Survey) -> dict[str, int | None]:
    """An emulation's ops count on the path that ran them."""
    ops: dict[str, int | None] = {}
    for use in found.uses:
        if use.form.is_mma:
            path = TENSOR + (use.form.input or UNKNOWN_TYPE)
            earlier = ops.get(path, 0)
            ops[path] = None if earlier is None or use.ops is None else earlier + use.ops
    ops.update((path, work.ops) for path, work in launch.once(scalar_paths).items())
    ops[INTEGER] = _integer_ops(launch)
    return ops


def _integer_ops(launch: Launch) -> int | None:
    counted = launch.once(tally)
    return round(sum(counted.totals.values())) if counted else None


def _arithmetic(listing: Listing) -> list[tuple[int, ScalarWork]]:
    return [(index, work) for index, found in enumerate(listing.instructions) if (work := scalar_work(found))]


def _add_up(rows: Iterable[tuple[str, ScalarWork, int, int | None]]) -> dict[str, ScalarPath]:
    """Of (mnemonic, its work, warps, threads or None)."""
    ops: dict[str, int | None] = dict.fromkeys(PATHS, 0)
    real: dict[str, Counter[str]] = {path: Counter() for path in PATHS}
    charted = set()
    for mnemonic, (path, each), warps, threads in rows:
        if not warps or threads == 0:
            continue
        charted.add(path)
        if each:
            real[path][mnemonic] += warps * each
            earlier = ops[path]
            ops[path] = None if earlier is None or threads is None else earlier + each * threads
    return {
        path: ScalarPath(
            ops[path], bool(real[path]), path in charted, max(real[path], key=real[path].__getitem__, default=None)
        )
        for path in PATHS
    }


def _from_stock(launch: Launch, path: str, stock_counters: tuple[Metric, ...]) -> ScalarPath:
    adds, multiplies, fmas = (counters.over_launch(launch, counter) for counter in stock_counters)
    if adds is None or multiplies is None or fmas is None:
        return ScalarPath(None, None, None)
    ops = round(adds + multiplies + 2 * fmas)
    if path == "fp16" and ops:  # the counters include moves and conversions
        return ScalarPath(None, True if multiplies else None, True)
    return ScalarPath(ops, bool(ops), bool(ops))
