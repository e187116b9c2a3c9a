"""The units that can bind a kernel, and the counters that give each one's load as a share of its peak."""

from sassline_core.base.records import Record
from sassline_core.hardware.chips import ALL, Trait, having, lacking
from sassline_core.hardware.metrics import Metric, stock

COMPUTE, MEMORY = "compute", "memory"

BUSY_PCT = 60.0
"""From here on a unit binds. Below it on every unit, ncu's own speed-of-light rule also blames latency."""
SATURATED_PCT = 80.0


class Unit(Record):
    key: str
    name: str
    label: str
    """Its name within a sentence."""
    side: str
    per_sm: bool
    """Each SM has its own, so its load rises as SMs are taken away."""
    counters: tuple[Metric, ...]
    """Its load is the highest of these."""
    instead: tuple[Metric, ...] = ()
    """Coarser counters, for a report that has none of those."""
    binds_from: float = BUSY_PCT


def _share(counter: str, chips: frozenset[int] = ALL, rollup: str = "avg") -> Metric:
    return Metric(f"{counter}.{rollup}.pct_of_peak_sustained_elapsed", chips)


def _stock(*counters: str) -> tuple[Metric, ...]:
    return tuple(stock(_share(counter).name) for counter in counters)


def _issued(pipe: str) -> tuple[Metric, ...]:
    return _stock(f"sm__inst_executed_pipe_{pipe}")


_HOPPER = having(Trait.COARSE_COUNTERS)

ISSUE = _share("sm__inst_executed")
ALU = _share("sm__pipe_alu_cycles_active")
FMA = _share("sm__pipe_fma_cycles_active", lacking(Trait.SPLIT_FMA))
FMA_HEAVY = _share("sm__pipe_fmaheavy_cycles_active", having(Trait.SPLIT_FMA))
FMA_HEAVY_ISSUED = _share("sm__inst_executed_pipe_fmaheavy", _HOPPER)
FP16 = _share("sm__inst_executed_pipe_fp16", lacking(Trait.SPLIT_FMA))
XU = _share("sm__inst_executed_pipe_xu")
FP64 = _share("sm__pipe_fp64_cycles_active")
TENSOR = _share("sm__pipe_tensor_cycles_active")
FP64_OR_TENSOR = _share("sm__pipe_shared_cycles_active_realtime", _HOPPER)
L1_DATA = _share("l1tex__data_pipe_lsu_wavefronts")
L1_TEXTURE = _share("l1tex__data_pipe_tex_wavefronts", having(Trait.TEXTURE_WAVEFRONTS))
L1_REQUESTS = _share("l1tex__lsuin_requests")
PORT_OUT = _share("l1tex__m_l1tex2xbar_req_cycles_active")
PORT_IN = _share("l1tex__m_xbar2l1tex_read_sectors")
DRAM = _share("dram__cycles_active", lacking(Trait.INTEGRATED))

_L2_STAGES = (
    "lts__t_sectors",
    "lts__t_tag_requests",
    "lts__d_atomic_input_cycles_active",
    "lts__xbar2lts_cycles_active",
)
_L2_RETURN = "lts__lts2xbar_cycles_active"
L2_STAGES = tuple(_share(stage) for stage in _L2_STAGES)
L2_SECTORS, L2_TAGS = L2_STAGES[:2]
L2_RETURN = _share(_L2_RETURN)
L2_RETURN_COARSE = _share(f"{_L2_RETURN}_realtime", _HOPPER)
SLICE_STAGES = tuple(_share(stage, rollup="max") for stage in _L2_STAGES)
SLICE_ATOMICS = SLICE_STAGES[2]
SLICE_RETURN = _share(_L2_RETURN, rollup="max")
SLICE_RETURN_COARSE = _share(f"{_L2_RETURN}_realtime", _HOPPER, "max")

L1_THROUGHPUT = _share("l1tex__throughput", having(Trait.HIDDEN_L1_LIMIT))
"""It includes counters that ncu does not list."""

_L1_REST = _stock("l1tex__lsu_writeback_active", "l1tex__f_wavefronts", "l1tex__tex_writeback_active")
_OTHER = _stock(
    "sm__inst_executed_pipe_adu",
    "sm__inst_executed_pipe_cbu_pred_on_any",
    "sm__inst_executed_pipe_uniform",
    "idc__request_cycles_active",
    "sm__mio_pq_read_cycles_active",
    "sm__mio2rf_writeback_active",
    "sm__pipe_tma_cycles_active",
)
_ISSUED = _stock("sm__inst_issued", "smsp__issue_active", "smsp__inst_executed")
_TENSOR_PARTS = _stock(*(f"sm__pipe_tensor_{part}_cycles_active" for part in ("op_hmma", "op_imma", "op_dmma")))
# These also count copies and barriers, so they can be busy beside an idle MMA pipe.
_TCGEN05 = _stock("sm__pipe_tc_cycles_active", "sm__mem_tensor_cycles_active")
# ncu's Memory Throughput leaves out what `lts__throughput` adds to these, and so do we. On a GPU with two L2
# partitions that is the link between them, which rises with DRAM's traffic (`lts__ltcfabric2ltc_cycles_active`).
_L2 = (*L2_STAGES, L2_RETURN, L2_RETURN_COARSE, *_stock("lts__d_sectors", "lts__d_sectors_fill_sysmem"))
_MEMORY = _stock(*(f"gpu__compute_memory{part}_throughput" for part in ("", "_access", "_request")))

# The counters are those of the breakdowns under ncu's two throughput percentages, grouped by what a user can change.
_ROWS = (
    Unit("issue", "Issue", "instruction issue", COMPUTE, True, (ISSUE, *_stock("sm__issue_active")), _ISSUED),
    Unit(
        "alu", "ALU", "the ALU pipe", COMPUTE, True, (ALU, *_stock("sm__pipe_aluheavy_cycles_active")), _issued("alu")
    ),
    Unit("fma", "FMA", "the FMA pipe", COMPUTE, True, (FMA, FMA_HEAVY, FMA_HEAVY_ISSUED), _issued("fma")),
    Unit("fp16", "FP16", "the FP16 pipe", COMPUTE, True, (FP16,)),
    Unit("xu", "XU", "the special-function pipe (XU)", COMPUTE, True, (XU,)),
    Unit("fp64", "FP64", "the FP64 pipe", COMPUTE, True, (FP64,), _issued("fp64")),
    Unit("tensor", "Tensor", "the tensor pipe", COMPUTE, True, (TENSOR,), _TENSOR_PARTS),
    Unit(
        "fp64_tensor",
        "FP64/tensor",
        "the pipe that FP64 and tensor work share",
        COMPUTE,
        True,
        (FP64_OR_TENSOR, *_stock("sm__pipe_shared_cycles_active")),
    ),
    Unit("fp16_tensor", "FP16/tensor", "the pipe that FP16 and tensor work share", COMPUTE, True, ()),
    Unit("register_reads", "Registers", "the register file", COMPUTE, True, ()),
    # Queues and helper pipes run well above 60% beside the real limit, so they bind only when saturated.
    Unit("tensor_memory", "Tensor memory", "tensor memory and its queue", COMPUTE, True, _TCGEN05, (), SATURATED_PCT),
    Unit("other", "Other SM", "a branch, constant or queue unit", COMPUTE, True, _OTHER, (), SATURATED_PCT),
    Unit(
        "l1",
        "L1",
        "L1 and shared memory",
        MEMORY,
        True,
        (L1_DATA, L1_TEXTURE, L1_REQUESTS, *_L1_REST),
        (L1_THROUGHPUT, *_issued("lsu")),
    ),
    Unit("sm_port", "SM port", "the SM's port to L2", MEMORY, True, (PORT_OUT, PORT_IN)),
    Unit("l2", "L2", "L2", MEMORY, False, _L2, _stock("lts__throughput")),
    Unit("l2_slice", "L2 slice", "one L2 slice", MEMORY, False, (*SLICE_STAGES, SLICE_RETURN, SLICE_RETURN_COARSE)),
    Unit("dram", "DRAM", "DRAM", MEMORY, False, (DRAM, *_stock("gpu__dram_throughput")), _stock("dram__throughput")),
)
UNNAMED = {
    COMPUTE: Unit("sm", "SM", "some unit of the SM", COMPUTE, True, _stock("sm__throughput")),
    MEMORY: Unit("memory", "Memory", "some level of memory", MEMORY, False, _MEMORY),
}
"""ncu's two throughputs, which give the load of a side's busiest unit without saying which it is."""
UNITS = {unit.key: unit for unit in (*_ROWS, *UNNAMED.values())}

_NOT_IN_HOPPERS_PASS = (FMA_HEAVY, FP64, TENSOR, L2_RETURN, SLICE_RETURN)

ONE_PASS = (
    ISSUE,
    ALU,
    FMA,
    FMA_HEAVY_ISSUED,
    FP16,
    XU,
    FP64_OR_TENSOR,
    *(metric._replace(chips=metric.chips - _HOPPER) for metric in _NOT_IN_HOPPERS_PASS),
    L1_DATA,
    L1_TEXTURE,
    L1_THROUGHPUT,
    PORT_OUT,
    *L2_STAGES,
    L2_RETURN_COARSE,
    SLICE_RETURN_COARSE,
    *SLICE_STAGES,
    DRAM,
)
"""What an H100 can count at once."""
DETAIL = (*_NOT_IN_HOPPERS_PASS, L1_REQUESTS, PORT_IN)
"""What completes the loads, where the launch is replayed anyway."""
