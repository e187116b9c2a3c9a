"""One row for each supported compute capability, written as 10 * major + minor."""

from enum import Flag, auto

from sassline_core.base.records import Record
from sassline_core.hardware import memory_paths as paths
from sassline_core.hardware import tensor_rates as tensor
from sassline_core.hardware.sm import Sm

WARP_SIZE = 32
SCHEDULERS = 4
"""Per SM. Each issues one warp instruction a cycle."""
RENUMBERED = {101: 110}
"""CUDA 12 called Thor 10.1."""


class Trait(Flag):
    """What sets a chip apart. Code asks for a trait, and never for a number."""

    # From `ncu --query-metrics` and the Profiling Guide's "Pipelines".
    INTEGRATED = auto()
    """Shares the host's memory, and has no DRAM counters."""
    SPLIT_FMA = auto()
    """The FMA pipe has a heavy half, which also multiplies integers, and a lite one."""
    SPLIT_ALU = auto()
    """The ALU has a lite half for adds, compares and moves, which shares the heavy FMA pipe."""
    HFMA2_ON_TENSOR_PIPE = auto()
    FP16_SHARES_TENSOR_PIPE = auto()
    """`sm__pipe_shared` is FP16 and tensor work, and has no FP64."""
    TEXTURE_WAVEFRONTS = auto()
    """L1 counts the wavefronts of its texture path."""
    DIES_WITHOUT_TENSOR_CORES = auto()
    # From reports of such GPUs.
    HIDDEN_L1_LIMIT = auto()
    """L1 is full when the counters that ncu lists for it show 50%."""
    HIDES_TENSOR_THROTTLE = auto()
    """At 73% and 87% of their published rates, an RTX 3090 and an RTX 4060 Ti have tensor pipes 36% and 43% active.
    An RTX 5090's counter is true."""
    # Measured on an H100.
    COARSE_COUNTERS = auto()
    """Its `_realtime` counters fit in one pass with the others."""
    CONVERTS_ON_ALU = auto()
    """F2FP, R2UR and CS2R run on the ALU pipe."""
    # From compiling for each target, with nvcc 12.9 to 13.5.
    ASYNC_COPIES = auto()
    """Has `cp.async`."""
    FUSED_MIN_MAX = auto()
    """Has VIADDMNMX and VIMNMX3."""
    BYTE_MIN_MAX = auto()
    """Has VIMNMX.U8x4 in place of VABSDIFF4."""
    WARPGROUP_MMA = auto()
    BLOCK_SCALED_MMA = auto()
    EMULATES_M8N8K4 = auto()
    EMULATES_SUB_BYTE = auto()
    """INT4 MMA, and some of INT1."""
    WIDENS_FP8 = auto()
    """`mma.sync` on FP8 runs as FP16."""
    PADS_AND_SORTS = auto()
    """Has no INT8 MMA of 8 rows, and none for sparse metadata that is out of order."""


class Chip(Record):
    family: str
    dies: dict[str, str]
    """As `ncu --list-chips` names them, each with the products that most often hold it."""
    sm: Sm
    """From `cuda_occupancy.h` and `ncu_occupancy.get_gpu_data`; for 10.7, from CUDA 13.5's headers."""
    tensor_rates: tensor.Rates
    float_rates: dict[str, int]
    """Ops per cycle and SM, as reports give the peaks of the stock rooflines. An unknown one is absent."""
    partition: tuple[int, int]
    """The smallest green context and the step, in SMs, that CUDA 12.4 to 13.5 all grant (`cuda.h`)."""
    memory: paths.MemoryPaths
    """A chip that no report has shown takes those of its nearest relative, and that one's `launch_cycles`."""
    launch_cycles: int
    """Around a launch, with no SM active: at most about this many in short launches (`make score-chips`)."""
    traits: Trait
    filter_since: tuple[int, int] = (2023, 2)
    """The oldest ncu checked to accept this capability in a section's filter (ProfilerMetricOptions.proto)."""
    small_shapes: tensor.SmallShapes | None = None

    @property
    def integrated(self) -> bool:
        return Trait.INTEGRATED in self.traits


_KIB_100 = (0, 8, 16, 32, 64, 100)
_KIB_164 = (*_KIB_100, 132, 164)
_KIB_228 = (*_KIB_164, 196, 228)
_VOLTA_SM = Sm(64, 32, None, (0, 8, 16, 32, 64, 96), shared_step=256, reserved_shared=0)
_PAIRS, _FROM_FOUR, _EIGHTS = (2, 2), (4, 2), (8, 8)

_VOLTA = Trait.TEXTURE_WAVEFRONTS
_AMPERE = _VOLTA | Trait.EMULATES_M8N8K4 | Trait.ASYNC_COPIES
_GA10X = _AMPERE | Trait.SPLIT_FMA
_FROM_HOPPER = _GA10X | Trait.CONVERTS_ON_ALU | Trait.EMULATES_SUB_BYTE
_BLACKWELL = _FROM_HOPPER | Trait.BLOCK_SCALED_MMA | Trait.PADS_AND_SORTS
_GB100 = _BLACKWELL | Trait.WIDENS_FP8 | Trait.FUSED_MIN_MAX
_GB202 = _BLACKWELL | Trait.SPLIT_ALU | Trait.BYTE_MIN_MAX

CHIPS = {
    70: Chip(
        "Volta",
        {"gv100": "v100 titanv"},
        _VOLTA_SM,
        tensor.VOLTA,
        {"fp64": 64, "fp32": 128},
        _PAIRS,
        paths.VOLTA,
        1850,
        _VOLTA,
    ),
    72: Chip(
        "Volta",
        {"gv11b": "xavier"},
        _VOLTA_SM,
        tensor.XAVIER,
        {"fp32": 128},
        _PAIRS,
        paths.VOLTA,
        1850,
        _VOLTA | Trait.INTEGRATED | Trait.FP16_SHARES_TENSOR_PIPE,
    ),
    75: Chip(
        "Turing",
        {"tu102": "rtx2080ti titanrtx", "tu104": "t4 rtx2080", "tu106": "rtx2060 rtx2070"}
        | {"tu116": "gtx1660", "tu117": "gtx1630 gtx1650 t400 t600 t1000"},
        Sm(32, 16, None, (32, 64), shared_step=256, reserved_shared=0, start_cycles=80),
        tensor.TURING,
        {"fp64": 4, "fp32": 128, "fp16": 256},
        _PAIRS,
        paths.TURING,
        2100,
        _VOLTA | Trait.DIES_WITHOUT_TENSOR_CORES | Trait.HIDDEN_L1_LIMIT | Trait.FP16_SHARES_TENSOR_PIPE,
    ),
    80: Chip(
        "Ampere",
        {"ga100": "a100 a800 a30"},
        Sm(64, 32, None, _KIB_164),
        tensor.ampere(2048, 128),
        {"fp64": 64, "fp32": 128, "fp16": 512},
        _FROM_FOUR,
        paths.GA100,
        2300,
        _AMPERE | Trait.HFMA2_ON_TENSOR_PIPE,
    ),
    86: Chip(
        "Ampere",
        {"ga102": "rtx3090 rtx3080 a10 a10g a40 rtxa6000 rtxa5000", "ga103": "", "ga104": "rtx3070 rtxa4000"}
        | {"ga106": "rtx3060 rtx3050 rtxa2000", "ga107": "a2 a16"},
        Sm(48, 16, None, _KIB_100),
        tensor.ampere(1024, None),
        {"fp64": 4, "fp32": 256},
        _FROM_FOUR,
        paths.GA10X,
        2600,
        _GA10X | Trait.HIDES_TENSOR_THROTTLE,
    ),
    87: Chip(
        "Ampere",
        {"ga10b": "orin"},
        Sm(48, 16, None, _KIB_164),
        tensor.ampere(None, None),
        {"fp32": 256},
        _FROM_FOUR,
        paths.GA10X,
        2600,
        _GA10X | Trait.HFMA2_ON_TENSOR_PIPE | Trait.INTEGRATED,
    ),
    89: Chip(
        "Ada",
        {"ad102": "rtx4090 l40 l40s rtx6000ada", "ad103": "rtx4080", "ad104": "rtx4070 l4"}
        | {"ad106": "", "ad107": "rtx4060 rtx4050"},
        Sm(48, 24, None, _KIB_100),
        tensor.ADA,
        {"fp64": 4, "fp32": 256},
        _FROM_FOUR,
        paths.ADA,
        2600,
        _GA10X | Trait.HIDES_TENSOR_THROTTLE,
    ),
    90: Chip(
        "Hopper",
        {"gh100": "h100 h200 h800 h20 gh200"},
        Sm(64, 32, 64, _KIB_228),
        tensor.HOPPER,
        {"fp64": 128, "fp32": 256, "fp16": 512},
        _EIGHTS,
        paths.HOPPER,
        4810,
        _FROM_HOPPER
        | Trait.HFMA2_ON_TENSOR_PIPE
        | Trait.COARSE_COUNTERS
        | Trait.FUSED_MIN_MAX
        | Trait.WARPGROUP_MMA
        | Trait.WIDENS_FP8,
        small_shapes=tensor.HOPPER_SMALL_SHAPES,
    ),
    100: Chip(
        "Blackwell",
        {"gb100": "b100 b200 gb200", "gb102": ""},
        Sm(64, 32, 64, _KIB_228),
        tensor.B200,
        {"fp64": 128, "fp32": 256, "fp16": 256},
        _EIGHTS,
        paths.GB100,
        6100,
        _GB100,
        (2025, 1),
    ),
    103: Chip(
        "Blackwell",
        {"gb110": "b300 gb300", "gb112": ""},
        Sm(64, 32, 64, _KIB_228),
        tensor.B300,
        {"fp32": 256},
        _EIGHTS,
        paths.GB100,
        6100,
        _GB100,
        (2025, 3),
    ),
    107: Chip(
        "Rubin",
        {"gr100": "rubin"},
        Sm(32, 16, 16, _KIB_228),
        tensor.B300,
        {},
        _EIGHTS,
        paths.GB100,
        6100,
        _GB202 & ~Trait.TEXTURE_WAVEFRONTS | Trait.WIDENS_FP8,
        (2026, 3),
    ),
    110: Chip(
        "Blackwell",
        {"gb10b": "thor"},
        Sm(48, 24, 24, _KIB_228),
        tensor.unrated(tensor.B200),
        {"fp32": 256},
        _PAIRS,
        paths.GB202,
        2600,
        _BLACKWELL | Trait.WIDENS_FP8 | Trait.INTEGRATED,
        (2025, 3),
    ),
    120: Chip(
        "Blackwell",
        {"gb202": "rtx5090 rtxpro6000", "gb203": "rtx5080", "gb205": "rtx5070", "gb206": "rtx5060", "gb207": "rtx5050"},
        Sm(48, 24, 24, _KIB_100),
        tensor.RTX_BLACKWELL,
        {"fp64": 4, "fp32": 256, "fp16": 256},
        _EIGHTS,
        paths.GB202,
        2600,
        _GB202,
        (2025, 1),
    ),
    121: Chip(
        "Blackwell",
        {"gb20b": "gb10 spark", "gb20c": ""},
        Sm(48, 24, 24, _KIB_100),
        tensor.unrated(tensor.RTX_BLACKWELL),
        {"fp32": 256},
        _EIGHTS,
        paths.GB202,
        2600,
        _GB202 | Trait.INTEGRATED,
        (2025, 2),
    ),
}
ALL = frozenset(CHIPS)


def having(trait: Trait) -> frozenset[int]:
    return frozenset(cc for cc, chip in CHIPS.items() if trait in chip.traits)


def lacking(trait: Trait) -> frozenset[int]:
    return ALL - having(trait)


def dotted(cc: int) -> str:
    return f"{cc // 10}.{cc % 10}"
