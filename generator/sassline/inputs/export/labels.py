"""The metrics behind the labels of ncu's details page, from the headers of its stock sections.

A label whose metric differs between versions of ncu, such as Issue Slots Busy, is left out.
"""

import re

_ELAPSED, _ACTIVE = ".avg.pct_of_peak_sustained_elapsed", ".avg.pct_of_peak_sustained_active"

BY_SECTION = {
    "GPU Speed Of Light": {
        "Duration": "gpu__time_duration.sum",
        "Elapsed Cycles": "gpc__cycles_elapsed.max",
        "SM Active Cycles": "sm__cycles_active.avg",
        "SM Frequency": "gpc__cycles_elapsed.avg.per_second",
        "DRAM Frequency": "dram__cycles_elapsed.avg.per_second",
        "Compute (SM) Throughput": f"sm__throughput{_ELAPSED}",
        "Compute (SM) [%]": f"sm__throughput{_ELAPSED}",
        "Memory Throughput": f"gpu__compute_memory_throughput{_ELAPSED}",
        "Memory [%]": f"gpu__compute_memory_throughput{_ELAPSED}",
        "L1/TEX Cache Throughput": f"l1tex__throughput{_ACTIVE}",
        "L2 Cache Throughput": f"lts__throughput{_ELAPSED}",
        "DRAM Throughput": f"gpu__dram_throughput{_ELAPSED}",
    },
    "Launch Statistics": {
        "Grid Size": "launch__grid_size",
        "Block Size": "launch__block_size",
        "Cluster Size": "launch__cluster_size",
        "# SMs": "launch__sm_count",
        "Waves Per SM": "launch__waves_per_multiprocessor",
        "Registers Per Thread": "launch__registers_per_thread",
        "Shared Memory Configuration Size": "launch__shared_mem_config_size",
        "Static Shared Memory Per Block": "launch__shared_mem_per_block_static",
        "Dynamic Shared Memory Per Block": "launch__shared_mem_per_block_dynamic",
    },
    "Occupancy": {
        "Block Limit Barriers": "launch__occupancy_limit_barriers",
        "Block Limit SM": "launch__occupancy_limit_blocks",
        "Block Limit Registers": "launch__occupancy_limit_registers",
        "Block Limit Shared Mem": "launch__occupancy_limit_shared_mem",
        "Block Limit Warps": "launch__occupancy_limit_warps",
        "Max Active Clusters": "launch__cluster_max_active",
        "Theoretical Occupancy": "sm__maximum_warps_per_active_cycle_pct",
        "Achieved Occupancy": f"sm__warps_active{_ACTIVE}",
        "Achieved Active Warps Per SM": "sm__warps_active.avg.per_cycle_active",
    },
    "Memory Workload Analysis": {
        "Memory Throughput": "dram__bytes.sum.per_second",
        "Mem Busy": f"gpu__compute_memory_access_throughput{_ELAPSED}",
        "Max Bandwidth": f"gpu__compute_memory_request_throughput{_ELAPSED}",
        "L1/TEX Hit Rate": "l1tex__t_sector_hit_rate.pct",
        "L2 Hit Rate": "lts__t_sector_hit_rate.pct",
    },
    "Scheduler Statistics": {"One or More Eligible": f"smsp__issue_active{_ACTIVE}"},
    "Warp State Statistics": {
        "Warp Cycles Per Issued Instruction": "smsp__average_warp_latency_per_inst_issued.ratio",
        "Avg. Active Threads Per Warp": "smsp__thread_inst_executed_per_inst_executed.ratio",
    },
    "Instruction Statistics": {"Executed Instructions": "smsp__inst_executed.sum"},
}


def metric_of(section: str, printed: str) -> str | None:
    """`printed` is a label, a name, or `LABEL (NAME)`, as `--print-metric-name` chooses."""
    if named := re.fullmatch(r"(?:.* \()?([a-z][\w.]*_[\w.]+)\)?", printed):
        return None if named[1].startswith("sassline__") else named[1]
    return BY_SECTION.get(section.removesuffix(" Throughput"), {}).get(printed)
