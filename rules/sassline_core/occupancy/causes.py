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

SM_LIMITS = (REGISTERS, SHARED_MEMORY, BARRIERS, BLOCK_LIMIT, BLOCK_SIZE)
ALL = (*SM_LIMITS, CLUSTERS, SMALL_GRID, TAIL, UNEVEN_BLOCKS, UNEVEN_WARPS, LAUNCH_RATE, UNEXPLAINED)
