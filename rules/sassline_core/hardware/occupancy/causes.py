"""The names under which occupancy is lost, in the order of the waterfall."""

REGISTERS = "registers"
SHARED_MEMORY = "shared_memory"
BARRIERS = "barriers"
BLOCK_LIMIT = "block_limit"
BLOCK_SIZE = "block_size"
CLUSTERS = "clusters"
SMALL_GRID = "small_grid"
TAIL = "tail"
UNEVEN_BLOCKS = "uneven_blocks"
UNEVEN_WARPS = "uneven_warps"
LAUNCH_RATE = "launch_rate"
UNEXPLAINED = "unexplained"
LAUNCH_OVERHEAD = "launch_overhead"
"""The fixed time around a launch. It leaves the device unfilled, but nothing in the kernel changes it."""

SM_LIMITS = (REGISTERS, SHARED_MEMORY, BARRIERS, BLOCK_LIMIT, BLOCK_SIZE)
AT_RUN_TIME = (CLUSTERS, SMALL_GRID, TAIL, UNEVEN_BLOCKS, UNEVEN_WARPS, LAUNCH_RATE)
"""Below ncu's theoretical occupancy, which takes no account of clusters."""
OF_THE_KERNEL = (*SM_LIMITS, *AT_RUN_TIME, UNEXPLAINED)
ALL = (*OF_THE_KERNEL, LAUNCH_OVERHEAD)
