import pytest
from hypothesis import given
from hypothesis import strategies as st

from sassline_core.sass.registers import access
from sassline_core.sass.syntax import FILES, UNREADABLE, parse


def numbered(names):
    return tuple(FILES[name.rstrip("0123456789")] + int(name.lstrip("URP")) for name in names.split())


@pytest.mark.parametrize(
    ("line", "writes", "reads", "addresses"),
    [
        ("      IADD3 R4, P0, P1, R2, -UR5, RZ", "R4 P0 P1", "R2 UR5", ""),
        ("IADD3.X R5, PT, PT, ~R3, RZ, RZ, P0, !PT", "R5", "R3 P0", ""),
        ("IMAD.WIDE.U32 R4, P0, R2.reuse, 0x4, R6 ;", "R4 R5 P0", "R2 R6 R7", ""),
        ("IMAD.HI.U32 R4, R2, R3, R6", "R4", "R2 R3 R6 R7", ""),
        ("ISETP.GE.S64.AND P0, PT, R2, UR4, P1", "P0", "R2 R3 UR4 UR5 P1", ""),
        ("IMNMX.S64 PT, PT, R4, R2, R6, PT, !PT", "R4 R5", "R2 R3 R6 R7", ""),
        ("LOP3.LUT P1, RZ, R0, 0x4, RZ, 0xc0, !PT", "P1", "R0", ""),
        ("LDG.E.64.SYS R6, [R2+-0x30]", "R6 R7", "", "R2 R3"),
        ("@!P2 STG.E.128 desc[UR4][R2.64+0x40], R8", "", "R8 R9 R10 R11", "UR4 R2 R3"),
        ("ATOMG.E.CAS.64.STRONG.GPU PT, R4, [R8], R4, R6", "R4 R5", "R4 R5 R6 R7", "R8 R9"),
        ("LDGSTS.E.BYPASS.128 [R13], desc[UR20][R4.64], P1", "", "P1", "R13 UR20 R4 R5"),
        ("SHFL.BFLY PT, R3, R2, R7, 0x1f", "R3", "R2", "R7"),
        ("VOTE.ANY R12, PT, P1", "R12", "P1", ""),
        ("R2P PR, R15.B1, 0x5", "P0 P2", "R15", ""),
        ("DFMA R6, -|R2|, c[0x0][0x168], R6", "R6 R7", "R2 R3 R6 R7", ""),
        ("F2F.F32.F64 R0, R2", "R0", "R2 R3", ""),
        ("HMMA.1688.F16 R0, R4.ROW, R8.COL, R0", "R0 R1", "R4 R5 R8 R0 R1", ""),
        ("HGMMA.64x8x16.F32 R24, gdesc[UR4], R24.gsb0", "R24 R25 R26 R27", "R24 R25 R26 R27", "UR4"),
        ("RET.REL.NODEC R10 0x7f00", "", "R10", ""),
    ],
)
def test_registers_written_and_read(line, writes, reads, addresses):
    found = access(line)
    assert (found.writes, found.reads, found.addresses) == tuple(map(numbered, (writes, reads, addresses)))


@pytest.mark.parametrize("line", ["", "???", "   ", "@P0", "imad r1"])
def test_what_is_no_instruction(line):
    assert parse(line) is UNREADABLE


operands = st.one_of(
    st.builds(
        "{}R{}{}".format, st.sampled_from(["", "-", "~"]), st.integers(0, 254), st.sampled_from(["", ".reuse", ".H1"])
    ),
    st.builds("{}{}".format, st.sampled_from(["", "!"]), st.sampled_from(["P0", "P6", "PT", "UP1"])),
    st.integers(-(2**31), 2**32).map(hex),
    st.sampled_from(["RZ", "URZ", "c[0x0][0x210]", "desc[UR4][R2.64+-0x4]", "SR_TID.X", "1.5e-07", "-QNAN"]),
)


@given(
    st.sampled_from(["", "@P0", "@!UP3"]),
    st.from_regex(r"[A-Z][A-Z0-9]{1,6}(\.[A-Z0-9x]{1,5}){0,3}", fullmatch=True),
    st.lists(operands, max_size=7),
    st.sampled_from([" ", "   ", "\t"]),
    st.sampled_from(["", " ;"]),
)
def test_parsing_keeps_every_part_whatever_the_padding(guard, opcode, parts, gap, end):
    parsed = parse(f"{gap}{guard}{gap}{opcode}{gap}{f',{gap}'.join(parts)}{end}")
    assert parsed.opcode == opcode
    assert [operand.text for operand in parsed.operands] == parts
    assert (parsed.guard.text if parsed.guard else "") == guard[1:]


@given(st.one_of(st.text(), st.text("IMADLSTGHUP0123RZx.,[]+-@! |~c;", max_size=60).map("LDG.E ".__add__)))
def test_no_text_makes_the_parser_raise(text):
    found = access(text)
    assert found.instruction.opcode in text
    assert found.outputs + found.sources == found.instruction.operands
