"""nvprof's metrics and events as formulas of ncu's metrics.

The correspondences are facts from "Metric Comparison" and "Event Comparison" in the Nsight Compute CLI manual (2024.3).
Notes say where the unit differs.
"""

from collections.abc import Iterator
from typing import NamedTuple


class Row(NamedTuple):
    names: str
    """Separated by spaces."""
    formula: str | None
    """None where ncu has nothing like it."""
    note: str = ""


_OF_ACTIVE, _OF_ELAPSED = ".avg.pct_of_peak_sustained_active", ".avg.pct_of_peak_sustained_elapsed"
_THREADS = "smsp__sass_thread_inst_executed_op_{}_pred_on.sum"
_LEVEL = "nvprof gave a level from Idle (0) to Max (10); this is a percentage."
_TENSOR_LEVEL = f"{_LEVEL} `sassline report` prints the level, and whether an MMA really ran."
_SECTORS = "In sectors of 32 bytes."
_NOTHING = "ncu has no metric for it."


def _total(pattern: str, parts: str) -> str:
    return " + ".join(map(pattern.format, parts.split()))


def _occupancy_and_issue() -> Iterator[Row]:
    yield Row("achieved_occupancy", f"sm__warps_active{_OF_ACTIVE}", "nvprof gave a fraction; this is a percentage.")
    yield Row("active_warps active_warps_pm", "sm__warps_active.sum")
    yield Row("active_cycles active_cycles_pm", "sm__cycles_active.sum")
    yield Row("elapsed_cycles_sm elapsed_cycles_pm", "sm__cycles_elapsed.sum")
    yield Row("active_cycles_sys", "sys__cycles_active.sum")
    yield Row("elapsed_cycles_sys", "sys__cycles_elapsed.sum")
    yield Row("sm_efficiency", f"smsp__cycles_active{_OF_ELAPSED}")
    yield Row("eligible_warps_per_cycle", "smsp__warps_eligible.sum.per_cycle_active")
    yield Row("warps_launched", "smsp__warps_launched.sum")
    yield Row("sm_cta_launched", "sm__ctas_launched.sum")
    yield Row(
        "inst_executed", "smsp__inst_executed.sum", "In ncu, inst_executed itself is the count for each instruction."
    )
    yield Row("thread_inst_executed", "smsp__thread_inst_executed.sum")
    yield Row("not_predicated_off_thread_inst_executed", "smsp__thread_inst_executed_pred_on.sum")
    yield Row("inst_issued issue_slots inst_issued1", "smsp__inst_issued.sum")
    yield Row("inst_issued0", "smsp__issue_inst0.sum")
    yield Row("inst_per_warp", "smsp__average_inst_executed_per_warp.ratio")
    yield Row("ipc", "smsp__inst_executed.avg.per_cycle_active", "For one of an SM's four schedulers.")
    yield Row("issued_ipc", "smsp__inst_issued.avg.per_cycle_active", "For one of an SM's four schedulers.")
    yield Row("issue_slot_utilization", f"smsp__issue_active{_OF_ACTIVE}")
    yield Row("branch_efficiency", "smsp__sass_average_branch_targets_threads_uniform.pct")
    yield Row("warp_execution_efficiency", "smsp__thread_inst_executed_per_inst_executed.ratio", "In threads, of 32.")
    yield Row("warp_nonpred_execution_efficiency", "smsp__thread_inst_executed_pred_on_per_inst_executed.pct")
    yield Row("cf_executed", _total("smsp__inst_executed_pipe_{}.sum", "cbu adu"))
    stalls = {
        "constant_memory_dependency": "imc_miss",
        "exec_dependency": "short_scoreboard wait",
        "inst_fetch": "no_instruction",
        "memory_dependency": "long_scoreboard",
        "memory_throttle": "drain lg_throttle",
        "not_selected": "not_selected",
        "other": "dispatch_stall misc",
        "pipe_busy": "math_pipe_throttle mio_throttle",
        "sleeping": "sleeping",
        "sync": "barrier membar",
        "texture": "tex_throttle",
    }
    for name, reasons in stalls.items():
        yield Row(f"stall_{name}", _total("smsp__warp_issue_stalled_{}_per_warp_active.pct", reasons))


def _arithmetic() -> Iterator[Row]:
    for precision, letter in (("dp", "d"), ("sp", "f"), ("hp", "h")):
        add, mul, fma = (_THREADS.format(letter + operation) for operation in ("add", "mul", "fma"))
        yield Row(f"flop_count_{precision}", f"{add} + {mul} + 2 * {fma}", "Without MMAs.")
        for operation, counter in (("add", add), ("mul", mul), ("fma", fma)):
            yield Row(f"flop_count_{precision}_{operation}", counter)
        ops = f"smsp__sass_thread_inst_executed_ops_{letter}add_{letter}mul_{letter}fma_pred_on"
        yield Row(f"flop_{precision}_efficiency", ops + _OF_ELAPSED)
    classes = {
        "fp_16": "fp16",
        "fp_32": "fp32",
        "fp_64": "fp64",
        "bit_convert": "conversion",
        "compute_ld_st": "memory",
    }
    for name in (*classes, "control", "misc", "inter_thread_communication"):
        yield Row(f"inst_{name}", _THREADS.format(classes.get(name, name)))
    yield Row(
        "inst_integer", _THREADS.format("integer"), "It counts instructions, moves too; `sassline report` counts ops."
    )
    pipes = {"double_precision": "fp64", "half_precision": "fp16", "special": "xu", "ldst": "lsu", "tex": "tex"}
    for name, pipe in pipes.items():
        yield Row(f"{name}_fu_utilization", f"smsp__inst_executed_pipe_{pipe}{_OF_ACTIVE}", _LEVEL)
    yield Row("single_precision_fu_utilization", f"smsp__pipe_fma_cycles_active{_OF_ACTIVE}", _LEVEL)
    tensor = "sm__pipe_tensor_op_{}_cycles_active" + _OF_ACTIVE
    yield Row("tensor_precision_fu_utilization", tensor.format("hmma"), _TENSOR_LEVEL)
    yield Row("tensor_int_fu_utilization tensor_precision_int_utilization", tensor.format("imma"), _TENSOR_LEVEL)
    for scheduler in range(4):
        yield Row(
            f"tensor_pipe_active_cycles_s{scheduler}", "smsp__pipe_tensor_cycles_active.sum", "For all schedulers."
        )
        for pipe in ("fma", "fp16", "fp64"):
            counter = f"smsp__inst_executed_pipe_{pipe}.sum"
            yield Row(f"inst_executed_{pipe}_pipe_s{scheduler}", counter, "For all schedulers.")


def _l1_and_shared() -> Iterator[Row]:
    for short, space, word, op in (
        ("gld", "global", "load", "ld"),
        ("gst", "global", "store", "st"),
        ("local_load", "local", "load", "ld"),
        ("local_store", "local", "store", "st"),
    ):
        where = f"pipe_lsu_mem_{space}_op_{op}"
        yield Row(f"{short}_throughput", f"l1tex__t_bytes_{where}.sum.per_second")
        yield Row(f"{short}_transactions", f"l1tex__t_sectors_{where}.sum", _SECTORS)
        yield Row(f"{short}_transactions_per_request", f"l1tex__average_t_sectors_per_request_{where}.ratio")
        yield Row(f"{space}_{word}_requests", f"l1tex__t_requests_{where}.sum")
    for word, op in (("load", "ld"), ("store", "st")):
        yield Row(f"g{op}_efficiency", f"smsp__sass_average_data_bytes_per_sector_mem_global_op_{op}.pct")
        for space in ("global", "local", "shared", "surface", "generic"):
            yield Row(f"inst_executed_{space}_{word}s {space}_{word}", f"smsp__inst_executed_op_{space}_{op}.sum")
        wavefronts = f"l1tex__data_pipe_lsu_wavefronts_mem_shared_op_{op}.sum"
        yield Row(f"shared_{word}_transactions shared_{op}_transactions", wavefronts)
        yield Row(f"shared_{word}_throughput", f"{wavefronts}.per_second", "In wavefronts of up to 128 bytes.")
        requests = f"smsp__inst_executed_op_shared_{op}.sum"
        yield Row(f"shared_{word}_transactions_per_request", f"{wavefronts} / {requests}")
        yield Row(f"shared_{op}_bank_conflict", f"l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_{op}.sum")
    yield Row("shared_efficiency", "smsp__sass_average_data_bytes_per_wavefront_mem_shared.pct")
    yield Row("shared_utilization", f"l1tex__data_pipe_lsu_wavefronts_mem_shared{_OF_ELAPSED}", _LEVEL)
    sectors, ops = "l1tex__t_sectors_pipe_lsu_mem_global_op_{}", "ld st red atom"
    yield Row("global_hit_rate", f"({_total(sectors + '_lookup_hit.sum', ops)}) / ({_total(sectors + '.sum', ops)})")
    yield Row("tex_cache_hit_rate", "l1tex__t_sector_hit_rate.pct")
    yield Row("texture_load_requests", "l1tex__t_requests_pipe_tex_mem_texture.sum")
    yield Row("sm_tex_utilization", f"l1tex__texin_sm2tex_req_cycles_active{_OF_ELAPSED}", _LEVEL)
    yield Row("tex_sm_tex_utilization", f"l1tex__f_tex2sm_cycles_active{_OF_ELAPSED}", _LEVEL)
    yield Row("tex_sm_utilization", f"sm__mio2rf_writeback_active{_OF_ELAPSED}", _LEVEL)
    yield Row("tex_cache_transactions", _total("l1tex__{}_writeback_active" + _OF_ACTIVE, "lsu tex"), "In percent.")
    yield Row("inst_executed_tex_ops", "smsp__inst_executed_op_texture.sum")
    for word, op in (("load", "ld"), ("store", "st"), ("atomic", "atom"), ("reduction", "red")):
        yield Row(f"surface_{word}_requests", f"l1tex__t_requests_pipe_tex_mem_surface_op_{op}.sum")


def _atomics() -> Iterator[Row]:
    for word, op in (("atomic", "atom"), ("reduction", "red")):
        yield Row(f"global_{word}_requests", f"l1tex__t_requests_pipe_lsu_mem_global_op_{op}.sum")
        yield Row(f"inst_executed_surface_{word}s", f"smsp__inst_executed_op_surface_{op}.sum")
    yield Row("inst_executed_global_atomics", "smsp__sass_inst_executed_op_global_atom.sum")
    yield Row("inst_executed_global_reductions gred_count", "smsp__inst_executed_op_global_red.sum")
    yield Row("atom_count", "smsp__inst_executed_op_generic_atom_dot_alu.sum")
    yield Row("global_atom_cas", "smsp__inst_executed_op_generic_atom_dot_cas.sum")
    yield Row("shared_atom_cas", "smsp__inst_executed_op_shared_atom_dot_cas.sum")
    yield Row("inst_executed_shared_atomics shared_atom", "smsp__inst_executed_op_shared_atom.sum")
    sectors, requests = (
        _total(f"l1tex__t_{of}_pipe_lsu_mem_global_op_{{}}.sum", "atom red") for of in ("sectors", "requests")
    )
    yield Row("atomic_transactions", _total("l1tex__t_set_accesses_pipe_lsu_mem_global_op_{}.sum", "atom red"))
    yield Row("atomic_transactions_per_request", f"({sectors}) / ({requests})")


def _l2_and_beyond() -> Iterator[Row]:
    for suffix, rate in (("transactions", ".sum"), ("throughput", ".sum.per_second")):
        yield Row(f"l2_atomic_{suffix}", f"2 * ({_total('lts__t_sectors_op_{}' + rate, 'atom red')})", _SECTORS)
        for way in ("read", "write"):
            yield Row(f"l2_{way}_{suffix}", _total("lts__t_sectors_op_{}" + rate, f"{way} atom red"), _SECTORS)
            yield Row(f"l2_tex_{way}_{suffix}", f"lts__t_sectors_srcunit_tex_op_{way}{rate}", _SECTORS)
            yield Row(f"sysmem_{way}_{suffix}", f"lts__t_sectors_aperture_sysmem_op_{way}{rate}", _SECTORS)
    slices = {
        "{}_sector_misses": "op_{}_lookup_miss",
        "{}_sysmem_sector_queries": "aperture_sysmem_op_{}",
        "{}_tex_hit_sectors": "srcunit_tex_op_{}_lookup_hit",
        "{}_tex_sector_queries": "srcunit_tex_op_{}",
        "total_{}_sector_queries": "op_{} op_atom op_red",
    }
    for way in ("read", "write"):
        yield Row(f"l2_tex_{way}_hit_rate", f"lts__t_sector_op_{way}_hit_rate.pct")
        yield Row(f"sysmem_{way}_bytes", f"32 * lts__t_sectors_aperture_sysmem_op_{way}.sum")
        yield Row(f"dram_{way}_bytes", f"dram__bytes_{way}.sum")
        yield Row(f"dram_{way}_throughput", f"dram__bytes_{way}.sum.per_second")
        yield Row(f"dram_{way}_transactions", f"dram__sectors_{way}.sum", _SECTORS)
        for part in "01":
            yield Row(f"fb_subp{part}_{way}_sectors", f"dram__sectors_{way}.sum", "For all partitions.")
            for event, counter in slices.items():
                formula = _total("lts__t_sectors_{}.sum", counter.format(way))
                yield Row(f"l2_subp{part}_{event.format(way)}", formula, "For all slices.")
    yield Row("l2_tex_hit_rate", "lts__t_sector_hit_rate.pct")
    yield Row("l2_utilization", f"lts__t_sectors{_OF_ELAPSED}", _LEVEL)
    yield Row("dram_utilization", f"dram__throughput{_OF_ELAPSED}", _LEVEL)
    missed = "lts__t_bytes_equiv_l1sectormiss_pipe_{}.sum"
    yield Row("l2_global_load_bytes", missed.format("lsu_mem_global_op_ld"))
    yield Row("l2_local_load_bytes", missed.format("lsu_mem_local_op_ld"))
    yield Row("l2_global_atomic_store_bytes", missed.format("lsu_mem_global_op_atom"))
    yield Row("l2_local_global_store_bytes", _total(missed, "lsu_mem_local_op_st lsu_mem_global_op_st"))
    yield Row("l2_surface_load_bytes", missed.format("tex_mem_surface_op_ld"))
    yield Row("l2_surface_store_bytes", missed.format("tex_mem_surface_op_st"))
    yield Row("pcie_total_data_received", "pcie__read_bytes.sum")
    yield Row("pcie_total_data_transmitted", "pcie__write_bytes.sum")
    for done, doing, unit in (("received", "receive", "nvlrx"), ("transmitted", "transmit", "nvltx")):
        yield Row(f"nvlink_total_data_{done}", f"{unit}__bytes.sum")
        yield Row(f"nvlink_user_data_{done}", f"{unit}__bytes_data_user.sum")
        yield Row(f"nvlink_{doing}_throughput", f"{unit}__bytes.sum.per_second")
        yield Row(f"nvlink_overhead_data_{done}", f"100 * {unit}__bytes_data_protocol.sum / {unit}__bytes.sum")


def _without_successor() -> Iterator[Row]:
    yield Row("inst_replay_overhead", None, f"{_NOTHING} Compare smsp__inst_issued.sum with smsp__inst_executed.sum.")
    yield Row("gld_requested_throughput", None, f"{_NOTHING} It is gld_throughput times gld_efficiency.")
    yield Row("gst_requested_throughput", None, f"{_NOTHING} It is gst_throughput times gst_efficiency.")
    yield Row(
        "flop_count_sp_special", None, f"{_NOTHING} smsp__inst_executed_pipe_xu.sum counts that pipe's instructions."
    )
    yield Row(
        "cf_fu_utilization cf_issued ldst_executed ldst_issued local_hit_rate local_memory_overhead", None, _NOTHING
    )
    yield Row("tex_cache_throughput tex_utilization sysmem_utilization", None, _NOTHING)
    yield Row("sysmem_read_utilization sysmem_write_utilization", None, _NOTHING)
    for way, unit in (("receive", "nvlrx"), ("transmission", "nvltx")):
        hint = f"Compare {unit}__bytes_data_user.sum with {unit}__bytes.sum."
        yield Row(f"nvlink_data_{way}_efficiency", None, f"{_NOTHING} {hint}")
    for part in ("total", "user"):
        for kind in ("nratom", "ratom", "write"):
            yield Row(f"nvlink_{part}_{kind}_data_transmitted", None, _NOTHING)
        yield Row(f"nvlink_{part}_response_data_received", None, _NOTHING)
    yield Row("pcie_rx_active_pulse pcie_tx_active_pulse", None, _NOTHING)
    yield Row(" ".join(f"prof_trigger_{number:02}" for number in range(8)), None, _NOTHING)


_GROUPS = (_occupancy_and_issue, _arithmetic, _l1_and_shared, _atomics, _l2_and_beyond, _without_successor)
NAMES = {name: row for group in _GROUPS for row in group() for name in row.names.split()}
