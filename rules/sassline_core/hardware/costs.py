"""What things cost on a GPU. Written by `make fit-costs`: edit tools/fit/costs.py instead."""

# Measured by `sassline calibrate` on an H100. A GPU's own calibration replaces them.
L2_LATENCY_CYCLES = 303.0
"""Of a load that misses L1."""
DRAM_LATENCY_NS = 201.0
"""What missing L2 adds."""
SM_READ_SHARE = 0.901
"""What one SM reads from L2, over the width of its port."""

# Read from the reports of the training kernels.
QUEUED_FLOAT_ATOMICS = 3.01
"""How many times as long L2 takes over float atomics on one address."""
SCATTERED_CYCLES = 4.28
"""DRAM's time for a sector at random, in cycles of one L2 port."""
GPU_CYCLES_PER_BLOCK = 1.21
"""How often the GPU can start a block."""

# Fitted to their times alone on green contexts, and to what the training changes saved.
REQUEST_CYCLES = 4.0
"""What each request to L2 adds to a warp's wait."""
L1_TRIP_CYCLES = 37.3
"""A round trip that L1 serves."""
SHARED_TRIP_CYCLES = 23.8
"""One to shared memory or a special function."""
ISSUE_CYCLES = 3.06
"""For each instruction of a warp that has its scheduler to itself."""
DEPENDENCY_CYCLES = 1.25
"""What one adds that reads the result of the one before."""
CYCLES_PER_INSTRUCTION = 2.0
"""All of those but the trips to memory, where the report has no SASS."""
BRANCH_CYCLES = 30.0
"""To resolve a branch and fetch its target."""
BARRIER_CYCLES = 157.0
"""A warp's wait at a barrier."""
SERVICE_WARPS = 0.5
"""Warps that wait while an SM's busiest unit serves a request."""
REFILL_CYCLES = 479.0
"""From the end of a block to the start of the next in its slot."""
SLOWEST_WARP_CYCLES = 24.6
"""What each warp adds to a block, which lasts until its slowest one ends."""
SM_CYCLES_PER_BLOCK = 95.7
"""How often one SM can start a block."""
DRAIN_WAVES = 0.127
"""However small the blocks, the SMs end apart by this much of a wave of the present ones."""
WAITING_ORDER = 2.29
"""How sharp the knee to the shared units is, for a block that only waits for memory."""
WORKING_ORDER = 3.44
"""The same for one that never does."""
SM_ORDER = 5.0
"""How sharp the knee to an SM's own units is."""
SM_FULL = 0.91
"""The share of its peak at which a unit of an SM is full."""
L2_FULL = 0.9
"""The same for L2."""
DRAM_FULL = 0.909
"""The same for DRAM."""

# Fitted to their times in pairs.
QUEUE_LATENCIES = 0.436
"""The delay in the queues when they are half loaded, in L2 latencies."""
JOINT_ORDER = 2.69
"""Of the norm in which the loads on DRAM and L2 fill those queues."""
OTHER_STAGES_WEIGHT = 0.528
"""How much L2's load counts where it is not on the path for data, or on one slice."""
SLOWEST_REQUEST_ORDER = 0.257
"""A trip of n requests waits n to this power times the delay."""
LAUNCH_TRIPS = 10.7
"""For code, parameters and the last stores, once in a launch."""
PACKETS_IN_FLIGHT = 1780.0
"""The most that an SM has outstanding."""
L2_IN_FLIGHT = 12.8
"""The same for L2's work, in even shares of what L2 does within its latency."""
SLICE_IN_FLIGHT = 52.8
"""The same for a hot slice."""
IN_FLIGHT_ORDER = 2.95
"""How sharp the knee is at which those limits take over."""
EVICTED_SHARE = 0.447
"""Of the misses that a neighbour would cause if all reuse were at random."""

# Fitted to hold 80% of the savings of the training ladders.
RANGE_POINTS = 7.26
"""A saving's error range reaches these points each way."""
RANGE_SHARE = 0.258
"""And this share of what is saved or of what is left, whichever is less."""
