"""What passes between the SMs, L2 and DRAM in a launch, from whichever counters the report holds."""

from sassline_core.base.records import Record
from sassline_core.hardware import costs, units
from sassline_core.launch import traffic
from sassline_core.launch.accesses import SECTORS_PER_LINE, loaded_bytes, sectors_per_line
from sassline_core.launch.launch import Launch
from sassline_core.launch.traffic import SECTOR_BYTES
from sassline_core.model.policies import BYTES_PER_TRIP, GATHER_SECTORS, STREAM_SECTORS
from sassline_core.model.trips import round_trips

LINE_BYTES = SECTORS_PER_LINE * SECTOR_BYTES
METRICS = (traffic.DRAM_RATE, traffic.DRAM_PEAK, traffic.DRAM_CLOCK, traffic.L2_PEAK, traffic.L2_CLOCK)


class Flow(Record):
    read: float
    written: float
    """Bytes between L2 and the SMs. One pass does not count those written, and then they are left out."""
    dram: float | None
    packets: float
    """What the SMs sent: requests for a line, and written sectors."""
    trips: float
    """How often a warp waited for loads, over all warps."""
    scattered: float
    """From 0 for whole lines to 1 for single sectors."""
    l2_sectors_per_second: float | None
    """The most that L2 can return."""

    @property
    def requests(self) -> float:
        return max(0.0, min(self.read / SECTOR_BYTES, self.packets - self.written / SECTOR_BYTES))

    @property
    def line_bytes(self) -> float:
        """What was read as whole lines, if all the rest was read as single sectors."""
        return (self.read - self.requests * SECTOR_BYTES) * LINE_BYTES / (LINE_BYTES - SECTOR_BYTES)

    def dram_accesses(self, dram_bytes: float) -> float:
        """If they are scattered. Part of a sector is written by reading it first."""
        writes = self.written / (self.read + self.written) if self.written else 0.0
        return dram_bytes / SECTOR_BYTES * (1 + writes)

    def dram_seconds(self, dram_bytes: float, as_stream: float) -> float:
        """Scattered sectors fill DRAM far below its peak. They gain nothing from a faster bus, only from more
        channels, and a GPU has L2 ports in step with those."""
        if not self.l2_sectors_per_second:
            return as_stream
        as_scattered = self.dram_accesses(dram_bytes) * costs.SCATTERED_CYCLES / self.l2_sectors_per_second
        return as_stream + self.scattered * max(0.0, as_scattered - as_stream)


def flow(launch: Launch, warps: int) -> Flow:
    ports, clock = launch.value(traffic.L2_PEAK), launch.value(traffic.L2_CLOCK)
    peak, dram = ports * clock if ports and clock else None, launch.once(traffic.levels).get("dram")
    read = _read_bytes(launch, peak)
    if read is None:
        read = dram.bytes if dram else 0.0
    counted, loaded = launch.once(round_trips), min(read, loaded_bytes(launch))
    return Flow(
        read,
        launch.value(traffic.L2_WRITE) or 0.0,
        dram and dram.bytes,
        sm_cycles(launch, launch.value(units.PORT_OUT) or 0),
        counted.total if counted else max(loaded / BYTES_PER_TRIP, min(warps, loaded / LINE_BYTES)),
        _scattered(launch),
        peak,
    )


def sm_cycles(launch: Launch, pct: float) -> float:
    """The busy cycles, over all SMs, of a unit with that load."""
    return pct / 100 * launch.sms * launch.clock_hz * launch.seconds


def _read_bytes(launch: Launch, sectors_per_second: float | None) -> float | None:
    if (counted := launch.value(traffic.L2_READ)) is not None:
        return counted
    pct = launch.value(units.L2_RETURN, units.L2_RETURN_COARSE)
    if pct is not None and sectors_per_second:
        return pct / 100 * sectors_per_second * SECTOR_BYTES * launch.seconds
    pct = launch.value(units.PORT_IN)
    return pct and sm_cycles(launch, pct) * launch.chip.memory.port_bytes


def _scattered(launch: Launch) -> float:
    """By the sectors of a request to L2, which a stream keeps above three and a gather near one."""
    sectors, tags = launch.value(units.L2_SECTORS), launch.value(units.L2_TAGS)
    if not (sectors and tags):
        return 0.0
    # Where L1 has part of a line already, as at a stencil's edges, L2 is asked for less though DRAM streams.
    per_request = max(sectors / tags * launch.chip.memory.sectors_per_tag, sectors_per_line(launch))
    return min(1.0, max(0.0, (STREAM_SECTORS - per_request) / (STREAM_SECTORS - GATHER_SECTORS)))
