"""The counting convention on short listings, and its invariants on random ones."""

import random
from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sassline_core.count.integer.tally import tally
from sassline_core.count.integer.work import work_of
from sassline_core.host.registry import INTEGER as ANALYSIS
from sassline_core.launch.executed import executed_code
from sassline_core.launch.launch import Launch
from sassline_core.sass import meanings, opcodes, truth_tables
from sassline_core.sass.listing import Listing
from tools.recorded import launch, launches

LOADS = "LDG.E R0, [R20.64]; LDG.E R1, [R22.64]; LDG.E R2, [R24.64]"


def listing(text):
    lines = [line.strip() for line in text.split(";")]
    return Listing(90, range(0, 16 * len(lines), 16), lines)


def ops(text):
    counts = Counter()
    for operations in work_of(listing(text)).operations.values():
        for operation in operations:
            counts[operation.role, operation.width] += operation.ops
    return dict(+counts)


@pytest.mark.parametrize(
    ("instruction", "width", "count"),
    [
        ("IMAD R4, R0, R1, R2", "int32", 2),
        ("IMAD R4, R0, R1, RZ", "int32", 1),
        ("IMAD.IADD R4, R0, 0x1, R2", "int32", 1),
        ("IMAD.SHL.U32 R4, R0, 0x8, RZ", "int32", 1),
        ("IMAD.MOV.U32 R4, RZ, RZ, R0", "int32", 0),
        ("IMAD.MOV R4, RZ, RZ, -R0", "int32", 1),
        ("IADD3 R4, R0, R1, R2", "int32", 2),
        ("IADD3 R4, PT, PT, R0, -R1, RZ", "int32", 1),
        ("LEA R4, R0, R1, 0x2", "int32", 2),
        ("LOP3.LUT R4, R0, R1, R2, 0x96, !PT", "int32", 2),
        ("LOP3.LUT R4, R0, R1, RZ, 0x3c, !PT", "int32", 1),
        ("SEL R4, R0, R1, P0", "int32", 0),
        ("PRMT R4, R0, 0x7771, RZ", "int32", 0),
        ("PRMT R4, R0, 0x1032, R0", "int32", 1),
        ("I2FP.F32.U32 R4, R0", "int32", 0),
        ("VIADDMNMX R4, R0, R1, R2, !PT", "int32", 2),
        ("VIMNMX3.S16x2 R4, R0, R1, R2, !PT", "int16", 4),
        ("IDP.4A.S8.S8 R4, R0, R1, R2", "int8", 8),
        ("IDP.2A.LO.S16.S8 R4, R0, R1, R2", "int16", 4),
        ("IADD.64 R4, R0, R2; STG.E [R22.64], R5", "int64", 1),
        ("REDG.E.ADD.STRONG.GPU desc[UR4][R26.64], R0", "int32", 1),
        ("REDG.E.ADD.F32.FTZ.RN.STRONG.GPU desc[UR4][R26.64], R0", "int32", 0),
    ],
)
def test_one_instruction(instruction, width, count):
    assert ops(f"{LOADS}; {instruction}; STG.E [R20.64], R4; EXIT") == ({("data", width): count} if count else {})


def test_a_gather_is_data_up_to_its_last_scale_and_add():
    text = f"{LOADS}; LOP3.LUT R4, R0, 0xff, RZ, 0xc0, !PT; IMAD.WIDE.U32 R6, R4, 0x4, c[0x0][0x160]; LDG.E R8, [R6.64]"
    assert ops(text) == {("data", "int32"): 1, ("address", "int64"): 2}


def test_an_index_that_passes_through_a_spill_stays_an_address():
    text = (
        "S2R R0, SR_TID.X; IADD3 R0, R0, 0x1, RZ; STL [R1+0x4], R0; LDL R2, [R1+0x4]; IMAD R3, R2, R2, RZ; LDS R4, [R3]"
    )
    assert ops(text) == {("address", "int32"): 2}


def test_logic_that_the_compiler_repeats_counts_once():
    both = (
        "LOP3.LUT R3, R0, R1, RZ, 0x3c, !PT; LOP3.LUT R4, R2, R1, R0, {}, !PT; STG.E [R26.64], R3; STG.E [R28.64], R4"
    )
    assert ops(f"{LOADS}; {both.format('0x96')}") == {("data", "int32"): 2}  # t = a ^ b; u = c ^ t
    assert ops(f"{LOADS}; {both.format('0x78')}") == {("data", "int32"): 3}  # t = a ^ b; u = c ^ (a & b)


def test_a_swap_by_three_xors_is_a_move():
    xors = [f"LOP3.LUT {target}, R1, R0, RZ, 0x3c, !PT" for target in ("R1", "R0", "R1")]
    stores = "STG.E [R26.64], R0; STG.E [R28.64], R1"
    assert ops(f"{LOADS}; {'; '.join(xors)}; {stores}") == {}
    assert ops(f"{LOADS}; {'; '.join(xors)}; {stores}".replace("R0, R1, R0", "R0, R1, R2")) == {("data", "int32"): 3}


def test_a_rotation_by_a_negative_is_a_negation_and_a_rotation():
    amounts = "IADD3 R3, -R1, RZ, RZ; IADD3 R4, -R3, RZ, RZ"
    shifts = "SHF.L.W.U32 R5, R0, R3, RZ; SHF.R.W.U32.HI R6, RZ, R4, R0; LOP3.LUT R5, R5, R6, RZ, 0xfc, !PT"
    assert ops(f"{LOADS}; {amounts}; {shifts}; STG.E [R26.64], R5") == {("data", "int32"): 2}


def test_a_rotation_is_found_among_many_uses_of_its_word():
    others = "; ".join(f"IMAD R2, R0, R2, {addend:#x}" for addend in range(1, 21))
    shifts = "IADD3 R4, -R1, RZ, RZ; SHF.L.W.U32 R5, R0, R1, RZ; SHF.R.W.U32.HI R6, RZ, R4, R0"
    text = f"{LOADS}; {others}; {shifts}; LOP3.LUT R5, R5, R6, RZ, 0xfc, !PT; STG.E [R26.64], R5; STG.E [R28.64], R2"
    assert ops(text) == {("data", "int32"): 2 * 20 + 1}


def test_the_high_word_of_a_product_leaves_the_sums_after_it_at_32_bits():
    high = "IMAD.HI.U32 R3, R0, 0x242a535d, RZ; IMAD R3, R0, 0x1e6fb2df, R3"  # (u64)x * 0x1e6fb2df242a535d >> 32
    text = f"{LOADS}; {high}; IADD3 R4, R1, R2, RZ; IADD3 R4, R4, R3, RZ; STG.E [R26.64], R4"
    assert ops(text) == {("data", "int64"): 1, ("data", "int32"): 2}


def test_source_lines_with_equal_ops_are_in_source_order():
    lines = [ANALYSIS.run(found).result.source_lines or [] for found in launches("fixes")]
    ties = [(a, b) for each in lines for a, b in pairwise(each) if sum(a[2:]) == sum(b[2:])]
    assert ties and all((a.file, a.line) < (b.file, b.line) for a, b in ties)


def test_an_integer_opcode_cannot_be_added_without_its_meaning():
    with pytest.raises(ValueError, match="INEW"):
        meanings._meaning("INEW", opcodes.Opcode(opcodes.INTEGER, opcodes.ALU))


SEVENTH = "IMAD.HI.U32 R3, R0, {}, RZ; IADD3 R4, R0, -R3, RZ; LEA.HI R4, R4, R3, RZ, 0x1f; SHF.R.U32.HI R4, RZ, 0x2, R4"


def test_a_division_is_known_by_what_it_computes_and_each_instruction_names_it():
    text = f"{LOADS}; {SEVENTH.format('0x24924925')}; IMAD R4, R4, -0x7, R0; STG.E [R20.64], R4"
    assert ops(text) == {("data", "int32"): 1}
    assert [work_of(listing(text)).rows(index) for index in range(3, 8)] == [["remainder by 7"]] * 5


@pytest.mark.parametrize(("constant", "last", "count"), [("0x24924905", "-0x7", 7), ("0x24924925", "-0x6", 3)])
def test_code_that_only_looks_like_a_remainder_counts_in_full(constant, last, count):
    text = f"{LOADS}; {SEVENTH.format(constant)}; IMAD R4, R4, {last}, R0; STG.E [R20.64], R4"
    assert ops(text) == {("data", "int32"): count}


@pytest.mark.parametrize(("other_load", "expected"), [("LDG.E.64", {"int64": 2}), ("LDG.E", {"int32": 4})])
def test_logic_between_accesses_of_128_bits_is_uncertain_and_takes_the_size_of_the_others(other_load, expected):
    xors = "; ".join(f"LOP3.LUT R{word}, R{word}, R{word + 4}, RZ, 0x3c, !PT" for word in range(4))
    text = f"LDG.E.128 R0, [R20.64]; LDG.E.128 R4, [R22.64]; {xors}; STG.E.128 [R20.64], R0; {other_load} R8, [R24.64]"
    assert ops(text) == {("data", width): count for width, count in expected.items()}
    assert all(operation.uncertain for found in work_of(listing(text)).operations.values() for operation in found)


def test_the_share_of_uncertain_ops_is_that_of_the_ambiguous_logic():
    assert tally(launch("algorithms", "sha256")).uncertain_pct() == 0
    assert tally(launch("algorithms", "hamming")).uncertain_pct() > 10


def test_an_index_left_in_the_register_of_a_float_is_not_data():
    text = (
        "S2R R0, SR_TID.X; IADD3 R1, R0, 0x1, RZ; LDS R2, [R1]; ISETP.NE.AND P0, PT, R0, RZ, PT; @P0 FADD R1, R2, R2; "
        "ISETP.NE.AND P1, PT, R0, RZ, PT; @P1 STS [R0], R1"
    )
    assert ops(text) == {("address", "int32"): 1, ("control", "int32"): 2}


def test_a_widened_value_does_not_widen_other_tests_against_zero():
    wide = "LDG.E.64 R4, [R26.64]; ISETP.GT.U32.AND P2, PT, R0, R4, PT; ISETP.GT.U32.AND.EX P2, PT, RZ, R5, PT, P2"
    text = f"{LOADS}; {wide}; ISETP.NE.AND P1, PT, R1, RZ, PT; @P1 EXIT; @P2 EXIT"
    assert ops(text) == {("data", "int64"): 1, ("data", "int32"): 1}


def test_a_loop_counter_is_control():
    text = "MOV R0, RZ; IADD3 R0, R0, 0x1, RZ; ISETP.NE.AND P0, PT, R0, 0x8, PT; @P0 BRA 0x10; EXIT"
    assert ops(text) == {("control", "int32"): 2}


@pytest.mark.parametrize(
    ("function", "gates"),
    [
        (lambda a, b, c: a ^ b ^ c, 2),
        (lambda a, b, c: c ^ (a & (b ^ c)), 3),
        (lambda a, b, c: (a & b) | (c & (a | b)), 4),
        (lambda a, b, c: a ^ (~b & c), 3),
        (lambda a, b, c: ~a, 1),
    ],
)
def test_logic_counts_its_fewest_gates(function, gates):
    assert truth_tables.gate_count(function(*truth_tables.INPUTS) & 0xFF) == gates


def test_uniform_instructions_count_once_a_warp():
    found = launch("integer", "histogram")
    code = executed_code(found)
    index = next(at for at, instruction in enumerate(code.listing.instructions) if instruction.mnemonic == "ULEA")
    assert ANALYSIS.columns(found)["address_by_pc"][code.listing.pcs[index]] == 2 * 1056 * 256 // 32


class Respelled:
    """A recorded launch whose disassembly is changed."""

    def __init__(self, action, respell):
        self.action, self.respell = action, respell

    def __getattr__(self, name):
        return getattr(self.action, name)

    def name(self, base):
        return self.action.name(base) + "_respelled"

    def sass_by_pc(self, pc):
        return self.respell(self.action.sass_by_pc(pc))


def test_an_unknown_opcode_is_counted_and_named():
    action = Respelled(launch("integer", "popcount").action, lambda line: line.replace("POPC", "NEWOP.X"))
    outcome = ANALYSIS.run(Launch(action))
    assert outcome.result.unknown_opcodes == ["NEWOP.X"]
    assert outcome.result.unknown_instructions == 2048 * 4224 * 256 // 32
    assert any("NEWOP.X" in finding.text for finding in outcome.view.findings)


def test_a_report_without_code_is_not_blamed_on_the_reader():
    gap = ANALYSIS.run(launches("libraries")[0]).missing[0]
    assert "holds no code" in gap.reason and "--reader" not in gap.collect_with


def test_a_reader_without_the_architecture_falls_back_to_opcodes():
    unreadable = Launch(Respelled(launch("integer", "popcount").action, lambda line: "???"))
    unreadable.module = b"a binary that the report holds"
    outcome = ANALYSIS.run(unreadable)
    assert (outcome.result.binds, outcome.result.total_ops) == ("xu", None)
    assert "--reader" in outcome.missing[0].collect_with


@pytest.mark.parametrize("report", ["integer", "algorithms", "everyday-h100", "ladder-triton-attention"])
def test_every_breakdown_sums_to_the_total(report):
    for found in launches(report):
        result = ANALYSIS.run(found).result
        sums = [
            sum(sum(widths.values()) for widths in result.ops.values()),
            sum(result.ops_by_kind.values()),
            sum(result.ops_by_opcode.values()),
            sum(sum(column.values()) for column in ANALYSIS.columns(found).values()),
            sum(width.ops_per_second for width in result.widths.values()) * found.seconds,
        ]
        assert sums == pytest.approx([result.total_ops] * len(sums))


registers = st.sampled_from([f"R{n}" for n in range(8)])
simple = st.one_of(
    st.builds("IMAD {}, {}, {}, {}".format, registers, registers, registers, registers),
    st.builds("LOP3.LUT {}, {}, {}, {}, 0x96, !PT".format, registers, registers, registers, registers),
    st.builds("IADD3 {}, {}, {}, RZ".format, registers, registers, registers),
)


@given(st.lists(simple, min_size=1, max_size=12), registers)
def test_the_role_of_the_ops_never_changes_their_number(body, last):
    """The same computation on special registers, ending in a store, in an address and in a branch."""
    start = "; ".join(f"S2R R{n}, SR_TID.X" for n in range(8))
    alive = "; ".join(body)
    endings = [f"STS [R9], {last}", f"LDS R9, [{last}]", f"WARPSYNC {last}"]
    stored, addressed, steered = (ops(f"{start}; {alive}; {ending}") for ending in endings)
    assert sum(stored.values()) == sum(addressed.values()) == sum(steered.values())
    assert stored.get(("data", "int32")) == addressed.get(("address", "int32"))
    assert {role for role, _ in steered} <= {"control"}


@settings(max_examples=300)
@given(st.integers(0, 2**32))
def test_damaged_listings_never_raise_or_count_below_zero(seed):
    rng = random.Random(seed)
    original = executed_code(rng.choice(launches("algorithms")[1:])).listing
    lines = list(original.lines)
    for _ in range(rng.randint(1, 12)):
        at, other = rng.randrange(len(lines)), rng.choice(original.lines)
        words = lines[at].split() or [""]
        words[rng.randrange(len(words))] = rng.choice([*other.split(), "RZ,", "-R4,", "0x0,", "", "PT,"])
        lines[at] = rng.choice([" ".join(words), " ".join(words), other, lines[at][: rng.randint(0, 30)]])
    work = work_of(Listing(90, original.pcs, lines))
    assert all(operation.ops >= 0 for operations in work.operations.values() for operation in operations)
