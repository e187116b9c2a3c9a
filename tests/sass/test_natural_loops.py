import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from sassline_core.launch.executed import executed_code
from sassline_core.sass.graph import Graph
from sassline_core.sass.listing import Listing
from sassline_core.sass.loops import Loops
from tools.recorded import launches


def loops(*lines):
    """Instruction n is at 16 * (n + 1)."""
    return Loops(Listing(90, range(16, 16 * (len(lines) + 1), 16), lines))


def test_each_instruction_has_its_innermost_loop():
    found = loops("NOP", "NOP", "NOP", "@P0 BRA 0x30", "@P1 BRA 0x20", "EXIT", "BRA 0x70")
    outer, inner = found.all
    assert (outer.header, outer.body, outer.depth, outer.children) == (1, [1, 2, 3, 4], 0, [inner])
    assert (inner.header, inner.body, inner.depth, inner.parent) == (2, [2, 3], 1, outer)
    assert list(map(found.innermost, range(7))) == [None, outer, inner, inner, outer, None, None]


def test_a_jump_back_from_a_cold_block_is_no_loop():
    assert loops("@P0 BRA 0x40", "NOP", "EXIT", "NOP", "BRA 0x20").all == []


def test_a_kernel_that_lies_behind_its_function_has_its_loops():
    """As in a profile of separately compiled code."""
    found = loops("NOP", "@P0 BRA 0x10", "RET.ABS.NODEC R20, 0x0", "CALL.ABS.NOINC 0x10", "@P1 BRA 0x40", "EXIT")
    assert [(loop.function, loop.body) for loop in found.all] == [(0, [0, 1]), (3, [3, 4])]


def test_thousands_of_loops_nest():
    found = loops(*["NOP"] * 5000, *(f"@P0 BRA {16 * (5000 - depth):#x}" for depth in range(5000)))
    assert [loop.depth for loop in found.all] == list(range(5000))
    assert len(found.all[0].body) == 10_000


def reached(start, edges, avoiding=None):
    seen, pending = set(), [start]
    while pending:
        if (at := pending.pop()) not in seen and at != avoiding:
            seen.add(at)
            pending += edges[at]
    return seen


@given(st.lists(st.none() | st.integers(0, 9), min_size=10, max_size=10))
def test_loops_are_those_that_dominators_define(targets):
    found = loops(*("NOP" if target is None else f"@P0 BRA {16 * (target + 1):#x}" for target in targets), "EXIT")
    after = {at: [at + 1] + [target] * (target is not None) for at, target in enumerate(targets)} | {10: []}
    on_a_cycle = {at for at in after if any(at in reached(following, after) for following in after[at])}
    assert {at for at in after if found.innermost(at)} == on_a_cycle

    back = {(at, head) for at in after for head in after[at] if at not in reached(0, after, avoiding=head)}
    forward = {at: [following for following in after[at] if (at, following) not in back] for at in after}
    assume(not any(at in reached(following, forward) for at in after for following in forward[at]))  # reducible
    before = {at: [earlier for earlier in after if at in after[earlier]] for at in after}
    bodies = {}
    for latch, head in back:
        bodies.setdefault(head, {head}).update(reached(latch, before, avoiding=head))
    assert {loop.header: set(loop.body) for loop in found.all} == bodies


@pytest.mark.parametrize("report", ["algorithms", "mma-mixed-rdc"])
def test_in_a_profile_only_loops_run_more_often_than_their_kernel(report):
    """Held against the counters. A called function repeats code too, so kernels with calls are left out."""
    repeated = 0
    for launch in launches(report):
        code = launch.once(executed_code)
        found, graph = code.listing.once(Loops), code.listing.once(Graph)
        if not graph.callees:
            often = [at for at, threads in enumerate(code.threads) if threads > max(code.threads[:3])]
            assert all(map(found.innermost, often))
            repeated += len(often)
    assert repeated
