"""Every number of the model and the advice that is neither a chip's fact nor fitted: each is a judgement."""

# What is said.
WORTHWHILE_PCT = 5.0  # a change that saves less is not shown
NOTABLE_PCT = 10.0  # a share of the instructions or the samples that is worth a word
COVERAGE = 0.8  # of the measured savings, by the error range
FEWEST_SAMPLES = 200  # with these, a share of the samples is known to 7 points or better, 19 times in 20
ABOUT_AS_MUCH = 0.75  # one saving or time over another
REWRITE = 0.4  # a fix that saves this share of what a rewrite would comes before it
ATTAINABLE = 0.92  # of a peak, as the best streams and GEMMs reach
AT_THE_FLOOR = 0.85  # the floor over the time, from which a launch is at its roof

# What counts as a flaw.
WASTEFUL = 1.3  # sectors over the ideal; a run of addresses that is merely misaligned takes 5 for 4
SURE_CONFLICTS = 1.1  # wavefronts over the ideal, in totals, which also count waits for L1's other clients
ATOMIC_WAYS = 4  # random addresses in shared memory collide about this often, however they are laid out
DIVERGED = 0.9  # active lanes, of those that the block's size allows
PREDICATED = 0.55  # an `if` and an `else` that are both predicated leave half of the lanes on
EVEN_WARPS = 0.7  # even equal warps are not all live throughout their block's life
CONTENDED_TURNS = 1.5  # of a compare-and-swap loop
UNEVEN_BLOCKS = 0.1  # of the busiest SM's time, beyond what a partial wave explains
REUSED = 2.2  # bytes read from a level of memory over the bytes that enter it; a reduction tree has 2
MATRIX_OPS_PER_BYTE = 16  # of DRAM traffic; a dot product or a GEMV has under 1
SHORT_STEP = 40  # instructions between two barriers of a tree in shared memory
FEW_ITEMS = 4  # loads by one instruction of a thread that has no loop to speak of
FEW_LOADS, FEW_SHUFFLES = 16, 40  # of such a thread in all; a reduction takes 5 shuffles for each value
MUCH_SET_UP_PCT = 40  # of the instructions
DEBUG_MOVES = 0.01  # of the instructions, that move a register to itself

# How far a change goes.
STEP = 4  # times the outputs, the items or the loads in flight of a thread
MOST_ACCUMULATORS = 32768  # of a block: half of an SM's registers
MOST_COMBINED = 256  # updates that one atomic stands for
FREE_REGISTERS = 32  # with these an SM of any chip is full
WORKING_REGISTERS = 16  # that a loop needs beside those that it holds throughout
USUAL_THREADS = (256, 128, 64)  # of a block
ENOUGH = 0.9  # of the largest saving: a smaller cut that gives this much is the one to ask for
ROUTINE_DOUBLES, SHORTEST_ROUTINE = 40, 12  # the FP64 instructions of a routine like `sin`, and of `exp`
FLOAT_ROUTINE = 1 / 3  # the length of `sinf` over that of `sin`

# What is assumed where the report does not tell.
BYTES_PER_TRIP = 256  # one 8-byte load in flight for each thread
GATHER_SECTORS, STREAM_SECTORS = 1.2, 2.4  # of a request to L2, where all and where none of the traffic is scattered
TENSOR_SHARE = 0.2  # half-precision arithmetic and moves load the tensor pipe up to this much
ONLY_IN_ROWS = 0.8  # DRAM gets this full only on accesses that share its rows, however narrow they are
UNFAIRNESS = 1.5  # L2 serves SMs unevenly, so one can be active this much longer than the average for the same work
SHORT_LAUNCH = 20  # fixed times; in a longer launch, counters from different passes differ by more than that time

# The standard deviations of logarithms, when the model is made to meet the measured time.
LIFE_ERROR, SM_ERROR, SHARED_ERROR, TIME_NOISE = 0.3, 0.08, 0.1, 0.015
MOST_ERRORS = 3  # standard deviations, by which a unit can be slower than its counters say
LONG_TAIL = 0.1  # sleeps and spins can lengthen a block's life many times, so its error grows with its correction
SCATTERED_ERROR = 0.5  # for each factor of e that scattering added: counters do not show whether sectors share rows
SHARP_KNEE_ERROR = 0.3  # a launch that beats its counters queues less; shorter blocks would err toward fewer SMs

# The fewest SMs.
BLOCK_ERROR = {"counters": (0.3, 1.4), "code": (0.7, 1.3), "two_reports": (0.85, 1.15)}  # of a block's time, by basis
LONE_BLOCK_ORDER = 5  # what one long block adds to the order of its knee, since it most often starts early
GUARD = 0.06  # by which the curves at those two ends may exceed the allowed slowdown
BLUR = 0.3  # measured curves are bumpy near the knee, so the range varies the allowed slowdown by this share
STREAMED_ONCE, MOST_STREAMED = 1.2, 0.9  # bytes in whole lines over DRAM's, which are known only roughly
