import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sassline_core.sass import opcodes
from sassline_core.sass.flow import Flow
from sassline_core.sass.listing import Listing
from tools.recorded import FIXTURES


def flow(*lines):
    return Flow(Listing(90, range(16, 16 * (len(lines) + 1), 16), lines))


def test_a_guarded_write_leaves_the_old_value_except_under_the_same_guard():
    found = flow(
        "S2R R0, SR_TID.X", "ISETP.NE.AND P0, PT, R0, RZ, PT", "@P0 MOV R0, 0x1", "@P0 MOV R1, R0", "MOV R2, R0"
    )
    assert (found.feeding(3), found.feeding(4)) == ({1, 2}, {0, 2})


def test_opposite_guards_together_replace_the_value():
    found = flow("MOV R0, 0x5", "VOTE.ANY P0, PT", "@P0 MOV R0, 0x1", "@!P0 MOV R0, 0x2", "MOV R2, R0")
    assert found.feeding(4) == {2, 3}


def test_an_operand_is_traced_around_the_back_edge():
    found = flow("MOV R0, RZ", "MOV R4, RZ", "STS [R4], R0", "LDS R0, [RZ]", "@P0 BRA 0x30", "EXIT")
    store = found.accesses[2]
    assert (found.producers(2, store.reads), found.producers(2, store.addresses)) == ({0, 3}, {1})
    assert found.consumers(3) == {2}
    assert [value in found.values_from(3) for value in found.reads[2].values()] == [True, False]


def test_a_call_passes_values_in_and_out_and_keeps_the_others():
    found = flow(
        "MOV R4, 0x1", "MOV R9, 0x2", "CALL.REL.NOINC 0x90", "IADD3 R5, R4, R9, RZ",
        "MOV R9, 0x3", "CALL.REL.NOINC 0x90", "IADD3 R5, R4, R9, RZ", "EXIT",
        "POPC R4, R4", "RET.REL.NODEC R10, 0x0",
    )  # fmt: skip
    assert found.callee == {2: 8, 5: 8}
    assert found.feeding(8) == {0, 8}
    assert (found.feeding(3), found.feeding(6)) == ({8, 1}, {8, 4})


def test_a_call_that_never_returns_is_a_jump():
    found = flow("MOV R0, 0x1", "@P0 CALL.REL.NOINC 0x50", "MOV R0, 0x2", "BRA 0x20", "MOV R1, R0", "EXIT")
    assert (found.routines, found.feeding(4)) == ({}, {0, 2})


def test_a_jump_table_reaches_its_cases():
    found = flow("MOV R0, 0x1", "BRX R4, -0x20", "MOV R1, R0", "EXIT", "MOV R2, R0", "EXIT")
    assert found.consumers(0) == {2, 4}


def test_each_jump_table_reaches_only_the_cases_before_the_next():
    found = flow("BRX R4, -0x10", "NOP", "BRA 0x60", "NOP", "BRA 0x60", "BRX R4, -0x60", "EXIT", "EXIT")
    assert (found.graph.successors[0], found.graph.successors[5]) == ([1, 3], [6, 7])


def test_a_value_passes_unmerged_through_hundreds_of_loops_within_loops():
    heads = [f"@P0 BRA {16 * (602 - depth):#x}" for depth in range(300)]
    tails = [f"@P1 BRA {16 * (301 - depth):#x}" for depth in range(300)]
    found = flow("MOV R0, 0x1", *heads, *tails, "MOV R1, R0")
    assert (found.feeding(601), found.merges) == ({0}, {})


@given(
    st.lists(
        st.tuples(st.sampled_from(["move", "branch"]), st.integers(0, 2), st.integers(0, 11)), min_size=12, max_size=12
    )
)
def test_a_read_is_fed_by_the_writes_that_some_path_brings(program):
    """Against a search of every path, backwards from the read."""
    lines = [f"@P0 BRA {16 * (b + 1):#x}" if kind == "branch" else f"MOV R{a}, R{b % 3}" for kind, a, b in program]
    found = flow(*lines)
    before = {at: [at - 1] * (at > 0) for at in range(12)}
    for at, (kind, _, target) in enumerate(program):
        before[target] += [at] * (kind == "branch")
    for at, (kind, _, source) in enumerate(program):
        writers, seen, pending = set(), set(), list(before[at])
        while kind == "move" and pending:
            if (earlier := pending.pop()) not in seen:
                seen.add(earlier)
                if program[earlier][:2] == ("move", source % 3):
                    writers.add(earlier)
                else:
                    pending += before[earlier]
        assert found.feeding(at) == writers


@pytest.mark.parametrize("cc", ["7.0", "7.5", "8.0", "8.6", "8.9", "9.0", "10.0", "12.0"])
def test_every_opcode_seen_on_real_gpus_is_known(cc):
    mnemonics = json.loads((FIXTURES / "mnemonics.json").read_text())[cc].split()
    assert [name for name in mnemonics if opcodes.row(name) is opcodes.UNKNOWN] == []
