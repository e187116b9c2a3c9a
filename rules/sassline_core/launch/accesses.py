"""What each memory instruction asked of L1 and L2, and the least that it could have asked."""

from sassline_core.base.records import Record
from sassline_core.hardware.chips import WARP_SIZE
from sassline_core.hardware.metrics import Metric
from sassline_core.launch.executed import by_pc, executed_code
from sassline_core.launch.launch import Launch
from sassline_core.launch.traffic import L2_WRITE, SECTOR_BYTES, WAVEFRONT_BYTES
from sassline_core.sass.opcodes import ATOMIC, STORE, row

SECTORS_PER_LINE = WAVEFRONT_BYTES // SECTOR_BYTES
_BYTES = {"U8": 1, "S8": 1, "U16": 2, "S16": 2, "64": 8, "F64": 8, "128": 16, "256": 32}

METRICS = tuple(
    Metric(f"memory_{name}", per_kernel=True)
    for name in (
        "l1_tag_requests_global",
        "l2_theoretical_sectors_global",
        "l2_theoretical_sectors_global_ideal",
        "l2_theoretical_sectors_local",
        "l1_wavefronts_shared",
        "l1_wavefronts_shared_ideal",
    )
)


class Access(Record):
    """Summed over all executions of one instruction."""

    at: int
    """Its index in the listing."""
    kind: str
    thread_bytes: int
    requests: float
    """Executions with at least one thread."""
    threads: float
    lines: float
    """The global 128-byte lines that it touched."""
    sectors: float
    ideal_sectors: float
    local_sectors: float
    shared_wavefronts: float
    ideal_wavefronts: float

    @property
    def writes(self) -> bool:
        return self.kind in (STORE, ATOMIC)

    @property
    def far_lines(self) -> float:
        return self.lines + self.local_sectors / SECTORS_PER_LINE

    @property
    def far_sectors(self) -> float:
        return self.sectors + self.local_sectors

    def sparing(self, share: float) -> "Access":
        """Without that share of its executions. What bank conflicts add is another change's to remove."""
        excess = self.shared_wavefronts - self.ideal_wavefronts
        return self.thinned(1 - share)._replace(shared_wavefronts=excess + (1 - share) * self.ideal_wavefronts)

    def thinned(self, left: float) -> "Access":
        """With only that share of its executions."""
        return Access(self.at, self.kind, self.thread_bytes, *(count * left for count in self[3:]))


def loaded_bytes(launch: Launch) -> float:
    """What threads asked to read, from the totals; unbounded without them. Copy engines fetch what is beyond that."""
    _, sectors, _, local, _, _ = map(launch.value, METRICS)
    if sectors is None or local is None:
        return float("inf")
    return max(0.0, (sectors + local) * SECTOR_BYTES - (launch.value(L2_WRITE) or 0))


def sectors_per_line(launch: Launch) -> float:
    """Of all global accesses; 0 without the totals."""
    lines, sectors = map(launch.value, METRICS[:2])
    return sectors / lines if lines and sectors else 0.0


def accesses(launch: Launch) -> list[Access] | None:
    """None where the report lacks the counters or the code. Use with `launch.once`."""
    code = launch.once(executed_code)
    if code is None or any(launch.action.metric_by_name(metric.name) is None for metric in METRICS):
        return None
    columns = [by_pc(launch, metric) for metric in METRICS]
    found = []
    for pc in sorted({pc for column in columns for pc, count in column.items() if count}):
        at = code.listing.index_of.get(pc)
        if at is not None and code.warps[at]:
            threads = code.threads[at] if code.threads else WARP_SIZE * code.warps[at]
            lines, sectors, ideal, local, wavefronts, fewest = (column.get(pc, 0) for column in columns)
            requests = min(code.warps[at], threads or code.warps[at], lines + local + wavefronts or 1)
            instruction = code.listing.instructions[at]
            kind = row(instruction.opcode).kind
            size = next((_BYTES[name] for name in instruction.modifiers if name in _BYTES), 4)
            ideal, fewest = min(ideal, sectors), min(fewest, wavefronts)
            found.append(Access(at, kind, size, requests, threads, lines, sectors, ideal, local, wavefronts, fewest))
    return found
