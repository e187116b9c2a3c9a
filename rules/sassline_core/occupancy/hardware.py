"""What one SM can hold, by compute capability.

Sources: `cuda_occupancy.h` of CUDA 13.0, and `ncu_occupancy.get_gpu_data` of ncu 2026.1.
"""

from sassline_core.records import Record

KIB = 1024
REGISTERS_PER_SM = 65536
SCHEDULERS = 4
"""Each has its own quarter of the registers, and a warp cannot span two."""
REGISTER_STEP = 8
"""Per thread: a warp is given registers 256 at a time."""
MAX_REGISTERS = 255
MAX_THREADS = 1024
MAX_BARRIERS = 16


class Sm(Record):
    warps: int
    blocks: int
    barriers: int | None
    """None where barriers do not limit the resident blocks."""
    carve_outs_kib: tuple[int, ...]
    """The parts of L1 that can be set aside as shared memory."""
    shared_step: int = 128
    reserved_shared: int = KIB
    """Bytes that the driver adds to every block."""

    @property
    def max_shared(self) -> int:
        return self.carve_outs_kib[-1] * KIB


_UP_TO_100 = (0, 8, 16, 32, 64, 100)
_UP_TO_164 = (*_UP_TO_100, 132, 164)
_UP_TO_228 = (*_UP_TO_164, 196, 228)
_VOLTA = Sm(64, 32, None, (0, 8, 16, 32, 64, 96), shared_step=256, reserved_shared=0)
_HOPPER = Sm(64, 32, 64, _UP_TO_228)
_SMALL_BLACKWELL = Sm(48, 24, 24, _UP_TO_100)

SMS = {
    70: _VOLTA,
    72: _VOLTA,
    75: Sm(32, 16, None, (32, 64), shared_step=256, reserved_shared=0),
    80: Sm(64, 32, None, _UP_TO_164),
    86: Sm(48, 16, None, _UP_TO_100),
    87: Sm(48, 16, None, _UP_TO_164),
    89: Sm(48, 24, None, _UP_TO_100),
    90: _HOPPER,
    100: _HOPPER,
    103: _HOPPER,
    110: Sm(48, 24, 24, _UP_TO_228),
    120: _SMALL_BLACKWELL,
    121: _SMALL_BLACKWELL,
}
