"""Loops and their usual paths, in listings written for each case."""

import re

from sassline.builds.loops import loops
from sassline_core.base.settings import Settings
from sassline_core.sass.listing import Listing

ADD, MULTIPLY = "IADD3 R2, R2, R3, RZ", "IMAD R2, R2, R5, RZ"


def loops_of(*rows):
    """A row may start with `label:`, and `<label>` is its address."""
    addresses = {row.partition(":")[0]: hex(0x1000 + 16 * n) for n, row in enumerate(rows) if ":" in row}
    lines = [re.sub(r"<(\w+)>", lambda found: addresses[found[1]], row.rpartition(":")[2].strip()) for row in rows]
    return loops(Listing(90, range(0x1000, 0x1000 + 16 * len(lines), 16), lines), Settings(), ())


def test_the_jump_that_ends_the_code_is_no_loop():
    assert loops_of("EXIT", "end: BRA <end>") == []


def test_nested_loops_come_in_address_order_and_the_inner_counts_once():
    found = loops_of("NOP", f"outer: {ADD}", f"inner: {ADD}", "@P0 BRA <inner>", "@P1 BRA <outer>", "EXIT")
    assert [(loop.offset, loop.depth, loop.instructions) for loop in found] == [(16, 0, 4), (32, 1, 2)]


def test_the_longer_arm_is_the_usual_one():
    (loop,) = loops_of(
        *("top: @P0 BRA <other>", ADD, "BRA <join>", f"other: {MULTIPLY}", MULTIPLY, MULTIPLY),
        *("join: @P1 BRA <top>", "EXIT"),
    )
    assert (loop.instructions, loop.other_instructions, loop.unit, loop.cycles) == (5, 2, "fma_heavy", 6)


def test_a_slow_path_and_the_fallback_for_a_diverged_warp_are_not():
    (loop,) = loops_of(
        *("top: @!P0 BRA <fast>", "MOV R4, 0x30", "CALL.REL.NOINC <slow>", "fast: BRA.DIV UR4, <far>", ADD),
        *("join: @P1 BRA <top>", "EXIT", f"far: {ADD}", ADD, ADD, "BRA <join>", "slow: RET.REL.NODEC R4, 0x0"),
    )
    assert loop.instructions == 4


def test_each_call_counts_its_helper_whose_own_loops_are_not_listed():
    (loop,) = loops_of(
        *("top: CALL.REL.NOINC <helper>", "CALL.REL.NOINC <helper>", "@P1 BRA <top>", "EXIT"),
        *(f"helper: {ADD}", "@P0 BRA <helper>", "RET.REL.NODEC R4, 0x0"),
    )
    assert (loop.instructions, loop.complete) == (9, True)


def test_recursion_and_a_call_to_elsewhere_leave_the_figures_incomplete():
    tail = ("@P1 BRA <top>", "EXIT")
    (recursive,) = loops_of("top: CALL.REL.NOINC <f>", *tail, "f: CALL.REL.NOINC <f>", "RET.REL.NODEC R4, 0x0")
    (external,) = loops_of("top: CALL.ABS.NOINC R2", *tail)
    assert not recursive.complete and not external.complete


def test_fp64_and_mma_take_their_documented_time():
    """An H100's SM has 64 FP64 lanes, and does 4,096 dense FP16 ops a cycle."""
    (double,) = loops_of("top: DFMA R2, R2, 2, 3", "DADD R4, R4, 1", "@P1 BRA <top>", "EXIT")
    (product,) = loops_of("top: HGMMA.64x128x16.F32 R24, gdesc[UR4], R24", "@P1 BRA <top>", "EXIT")
    assert (double.unit, double.cycles) == ("fp64", 4)
    assert (product.unit, product.cycles) == ("tensor", 2 * 64 * 128 * 16 / 4096)
