"""What one SM can hold. The constants are those of every generation (`cuda_occupancy.h`)."""

from sassline_core.base.records import Record
from sassline_core.hardware import costs

KIB = 1024
REGISTERS_PER_SM = 65536
REGISTER_STEP = 8
"""Per thread: a warp is given registers 256 at a time."""
MAX_REGISTERS = 255
MAX_THREADS = 1024
MAX_BARRIERS = 16
SHARED_WITHOUT_OPT_IN = 48 * KIB
TENSOR_MEMORY_COLUMNS = 512
"""Of an SM that has tensor memory, from the PTX ISA."""
VIRTUAL_RESOURCES = 128
"""Of an SM from cc 10.0 on, from cuda_occupancy.h of CUDA 13."""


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
    start_cycles: int | None = None
    """How often it can start a block, where reports show another rate than an H100's (`make score-chips`)."""

    @property
    def cycles_per_block(self) -> float:
        return self.start_cycles or costs.SM_CYCLES_PER_BLOCK

    @property
    def max_shared(self) -> int:
        return self.carve_outs_kib[-1] * KIB


COSTS_MEASURED_ON = 90
"""The chip of `costs`."""
WARP_START_CYCLES = 5
"""A block's warps start and retire one after another. An upper bound."""
_CLUSTER_FACTOR = 1.6
"""How much more slowly blocks start in clusters, measured on an H100."""


def cycles_between_blocks(sm: Sm, sms: int, clustered: bool) -> float:
    """How often one SM can be given a block, while all the others want one too."""
    return max(sm.cycles_per_block, costs.GPU_CYCLES_PER_BLOCK * sms) * (_CLUSTER_FACTOR if clustered else 1)
