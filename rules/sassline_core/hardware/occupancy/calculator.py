"""Theoretical occupancy: how many blocks of a given shape fit on one SM, what stops the next, and the waves."""

from sassline_core.base.records import Record
from sassline_core.hardware.chips import CHIPS, SCHEDULERS, WARP_SIZE
from sassline_core.hardware.occupancy import causes
from sassline_core.hardware.sm import KIB, REGISTER_STEP, REGISTERS_PER_SM, Sm


def ceil_div(number: int, step: int) -> int:
    return -(-number // step)


def round_up(number: int, step: int) -> int:
    return ceil_div(number, step) * step


class Shape(Record):
    """What one block asks of an SM."""

    cc: int
    threads: int
    registers: int
    shared_bytes: int = 0
    """Static and dynamic, without the bytes that the driver reserves."""
    barriers: int = 0
    carve_out_bytes: int | None = None
    """The kernel's preference. None lets the driver choose, and it takes as much as the blocks can use."""
    stated_sm: Sm | None = None
    """Where a report states other limits than its chip's row has."""

    @property
    def sm(self) -> Sm:
        return self.stated_sm or CHIPS[self.cc].sm

    @property
    def warps(self) -> int:
        return ceil_div(self.threads, WARP_SIZE)

    @property
    def allocated_registers(self) -> int:
        return round_up(self.registers, REGISTER_STEP)

    @property
    def allocated_shared(self) -> int:
        return round_up(self.shared_bytes + self.sm.reserved_shared, self.sm.shared_step)

    @property
    def shared_per_sm(self) -> int:
        """The preference, raised to the first carve-out that there is and that holds a block."""
        if self.carve_out_bytes is None:
            return self.sm.max_shared
        least = max(self.carve_out_bytes, self.allocated_shared)
        return next((kib * KIB for kib in self.sm.carve_outs_kib if kib * KIB >= least), self.sm.max_shared)


class Fit(Record):
    blocks: int
    """Per SM. 0 for a block that cannot be launched."""
    occupancy_pct: float
    limits: dict[str, int]
    """The blocks that each resource alone would allow. One that the block does not use is absent."""
    limiters: tuple[str, ...]
    """All that allow no more than `blocks`, the one to blame first. Empty at 100%."""


def warps_by_registers(allocated_registers: int) -> int:
    """Each scheduler has its own share of the registers, and a warp cannot span two."""
    return SCHEDULERS * (REGISTERS_PER_SM // SCHEDULERS // (allocated_registers * WARP_SIZE))


def _room(shape: Shape) -> dict[str, float]:
    """In blocks, before rounding down."""
    sm = shape.sm
    room = {causes.BLOCK_SIZE: sm.warps / shape.warps, causes.BLOCK_LIMIT: float(sm.blocks)}
    if shape.registers:
        room[causes.REGISTERS] = warps_by_registers(shape.allocated_registers) / shape.warps
    if shape.allocated_shared:
        room[causes.SHARED_MEMORY] = shape.shared_per_sm / shape.allocated_shared
    if shape.barriers and sm.barriers:
        room[causes.BARRIERS] = sm.barriers / shape.barriers
    return room


def fit(shape: Shape) -> Fit:
    room = _room(shape)
    limits = {cause: int(blocks) for cause, blocks in room.items()}
    blocks = min(limits.values())
    warps = blocks * shape.warps
    tied = [cause for cause, limit in limits.items() if limit == blocks and warps < shape.sm.warps]
    # No saving of a resource gets past the SM's own slots, so those come first; then the scarcest resource.
    tied.sort(key=lambda cause: 0 if cause in (causes.BLOCK_SIZE, causes.BLOCK_LIMIT) else room[cause])
    return Fit(blocks, 100 * warps / shape.sm.warps, limits, tuple(tied))


class Grid(Record):
    blocks: int
    sms: int
    slots: int
    """The blocks that can be resident at once: one wave."""
    cluster_size: int = 0

    @property
    def waves(self) -> float:
        return self.blocks / self.slots

    @property
    def slots_per_sm(self) -> int:
        """Fewer than fit, where clusters limit them."""
        return ceil_div(self.slots, self.sms)

    @property
    def last_wave(self) -> int:
        return (self.blocks - 1) % self.slots + 1

    @property
    def whole_waves(self) -> tuple[int, ...]:
        """The nearest grid sizes that fill whole waves."""
        above = round_up(self.blocks, self.slots)
        return (above,) if above in (self.blocks, self.slots) else (above - self.slots, above)
