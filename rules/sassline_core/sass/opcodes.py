"""Every mnemonic of cc 7.0 to 12.1: its kind, which pipe runs it, and how many operands it writes.

The mnemonics are those of the CUDA Binary Utilities' instruction set reference and of real reports. Pipes follow
the Nsight Compute Profiling Guide and the pipe counters of an H100; docs/measured.md has the comparison.
"""

from sassline_core.base.records import Record

INTEGER = "integer"
FLOAT = "float"
TO_FLOAT = "to_float"
TO_INTEGER = "to_integer"
MOVE = "move"
"""Rearranges bits or predicates without arithmetic."""
STATE = "state"
"""Reads a parameter, a constant or a special register."""
LOAD = "load"
STORE = "store"
ATOMIC = "atomic"
COPY = "copy"
"""Moves memory to memory, so every operand is an address."""
TENSOR = "tensor"
BRANCH = "branch"
SYNC = "sync"

ALU = "alu"
FMA_HEAVY = "fma_heavy"
"""The half of the FMA pipe that multiplies integers. Before cc 8.6 it is the whole pipe."""
FMA = "fma"
XU = "xu"
FP16 = "fp16"
FP64 = "fp64"
LSU = "lsu"
UNIFORM = "uniform"


class Opcode(Record):
    kind: str
    pipe: str | None = None
    """None where only the issue slot is modelled."""
    outputs: int | None = None
    """Leading operands that are written. None: one register, and the predicates beside it."""
    vector: str | None = None
    """Of a uniform instruction: the mnemonic that does the same per thread."""


def _rows(mnemonics: str, kind: str, pipe: str | None = None, outputs: int | None = None) -> dict[str, Opcode]:
    return dict.fromkeys(mnemonics.split(), Opcode(kind, pipe, outputs))


_PER_THREAD = {
    **_rows("IADD IADD3 IADD32I LEA ISCADD ISCADD32I IABS VABSDIFF VABSDIFF4", INTEGER, ALU),
    **_rows("LOP3 LOP LOP32I SHF SHL SHR BMSK SGXT PRMT IMNMX VIMNMX VIMNMX3 VIADDMNMX", INTEGER, ALU),
    **_rows("VIADD IMAD IMUL IMUL32I IDP IDP4A", INTEGER, FMA_HEAVY),
    **_rows("ISETP", INTEGER, ALU, 2),
    **_rows("R2P", INTEGER, ALU, 1),
    **_rows("POPC FLO BREV", INTEGER, XU),
    **_rows("REDUX CREDUX", INTEGER),
    **_rows("FADD FADD32I FFMA FFMA32I FMUL FMUL32I FADD2 FFMA2 FMUL2 FHADD FHFMA FSWZADD", FLOAT, FMA),
    **_rows("FMNMX FMNMX3 FSET F2FP", FLOAT, ALU),
    **_rows("FSETP", FLOAT, ALU, 2),
    **_rows("FCHK", FLOAT, XU, 1),
    **_rows("MUFU F2F FRND", FLOAT, XU),
    **_rows("HADD2 HADD2_32I HFMA2 HFMA2_32I HMUL2 HMUL2_32I HSET2", FLOAT, FP16),
    **_rows("HSETP2", FLOAT, FP16, 2),
    **_rows("HMNMX2 VHMNMX", FLOAT, ALU),
    **_rows("DADD DFMA DMUL DMNMX", FLOAT, FP64),
    **_rows("DSETP", FLOAT, FP64, 2),
    **_rows("I2F", TO_FLOAT, XU),
    **_rows("I2FP", TO_FLOAT, ALU),
    **_rows("F2I", TO_INTEGER, XU),
    **_rows("F2IP", TO_INTEGER, ALU),
    **_rows("MOV MOV32I R2UR SEL FSEL VOTE P2R I2I I2IP", MOVE, ALU),
    **_rows("PLOP3 PSETP", MOVE, ALU, 2),
    **_rows("SHFL", MOVE, LSU),
    **_rows("MATCH MOVM VOTEU UP2UR UR2UP", MOVE),
    **_rows("LDC LDCU ULDC CS2UR S2R S2UR LEPC ULEPC GETLMEMBASE QSPC RPCMOV BMOV UGETNEXTWORKID", STATE),
    **_rows("CS2R", STATE, ALU),
    **_rows("ELECT", STATE, ALU, 2),
    **_rows("B2R", STATE, outputs=2),
    **_rows("LD LDG LDL LDS LDSM LDGMC", LOAD, LSU),
    **_rows("LDT LDTM SULD SUQUERY TXQ TMML", LOAD),
    **_rows("TEX TLD TLD4 TXD", LOAD, outputs=2),
    **_rows("ST STG STL STS STSM STAS", STORE, LSU, 0),
    **_rows("STT STTM SUST UMEMSETS", STORE, outputs=0),
    **_rows("ATOM ATOMG ATOMS", ATOMIC, LSU),
    **_rows("RED REDG REDAS", ATOMIC, LSU, 0),
    **_rows("SUATOM", ATOMIC),
    **_rows("SURED", ATOMIC, outputs=0),
    **_rows("LDGSTS", COPY, LSU, 0),
    **_rows("UBLKCP UBLKPF UBLKRED UTMALDG UTMAPF UTMAREDG UTMASTG UTMACCTL UTCCP UTCSHIFT", COPY, outputs=0),
    **_rows("CCTL CCTLL CCTLT UCCTL", COPY, outputs=0),
    **_rows("HMMA IMMA BMMA DMMA QMMA OMMA HGMMA IGMMA BGMMA QGMMA", TENSOR, outputs=1),
    **_rows("UTCHMMA UTCIMMA UTCQMMA UTCOMMA UTCMXQMMA", TENSOR, outputs=0),
    **_rows("BRA BRX BRXU JMP JMX JMXU CALL RET EXIT KILL BPT RTT", BRANCH, outputs=0),
    **_rows("BAR BSSY BSYNC BREAK WARPSYNC YIELD NOP NANOSLEEP NANOTRAP PMTRIG R2B ENDCOLLECTIVE", SYNC, outputs=0),
    **_rows("DEPBAR LDGDEPBAR MEMBAR ERRBAR CGAERRBAR FENCE ARRIVES WARPGROUP WARPGROUPSET", SYNC, outputs=0),
    **_rows("UCGABAR_ARV UCGABAR_WAIT UCGABAR_GET UCGABAR_SET UTMACMDFLUSH UTCBAR ACQBULK ACQSHMINIT", SYNC, outputs=0),
    **_rows("PREEXIT SETCTAID SETLMEMBASE USETSHMSZ UVIRTCOUNT USTGR UREDGR", SYNC, outputs=0),
    **_rows("SYNCS USETMAXREG UTCATOMSWS", SYNC),
}

_WITH_UNIFORM_VERSION = (
    "IADD3 IMAD LEA LOP LOP3 LOP32I SHF SHL SHR IABS BMSK SGXT PRMT IMNMX VIMNMX VIADD ISETP POPC FLO BREV "
    "MOV SEL FSEL PLOP3 PSETP FADD FFMA FMUL FMNMX FSET FSETP F2F F2FP FRND I2F I2FP F2I F2IP I2I I2IP"
)

OPCODES = {
    **_PER_THREAD,
    **{f"U{name}": _PER_THREAD[name]._replace(pipe=UNIFORM, vector=name) for name in _WITH_UNIFORM_VERSION.split()},
    **_rows("UCLEA", MOVE, UNIFORM),
}

FAR_LOADS = frozenset(("LD", "LDG", "ATOM", "ATOMG", "TEX", "TLD", "TLD4", "TXD", "SULD", "SUATOM"))
"""Their result may have to come from beyond the SM."""
NEAR_LOADS = frozenset(
    ("LDS", "LDSM", "ATOMS", "SHFL", "MUFU", "F2F", "I2F", "F2I", "POPC", "FLO", "BREV", "S2R", "LDC")
)
"""Their result comes from within the SM, but after a time that varies: ncu's short scoreboard."""
COPY_ENGINES = {"UTMALDG": "TMA", "UBLKCP": "TMA", "LDGSTS": "cp.async"}
"""They load into shared memory, past the registers."""
GLOBAL_STORES = frozenset(("STG", "ST", "RED", "REDG", "UTMASTG"))
GLOBAL_ACCESSES = FAR_LOADS.union(COPY_ENGINES, GLOBAL_STORES)

_INTEGER_MODIFIERS = (
    "16x2 2A 32 4A 64 ACC ADD AND CAS CAST CTA DEC E EQ EX EXCH GE GPU GT HI IADD INC ISAT L LE LO LT LUT MAX MIN MOV "
    "NE OR POPC R RELU S16 S16x2 S32 S64 S8 S8x4 SH SHL SM SPIN STRONG SUM SX32 SYS U16 U16x2 U32 U64 U8 U8x4 W "
    "WIDE X XOR"
)
INTEGER_MODIFIERS = tuple(_INTEGER_MODIFIERS.split())

UNKNOWN = Opcode("unknown")


def row(opcode: str) -> Opcode:
    """With or without modifiers."""
    return OPCODES.get(opcode.partition(".")[0], UNKNOWN)
