"""The hardware roof of each width: every integer pipe busy with its densest common instruction."""

from collections import defaultdict

from sassline_core.base.records import Record
from sassline_core.count.integer import kinds
from sassline_core.count.integer.roles import DATA
from sassline_core.count.integer.tally import Tally
from sassline_core.count.integer.weights import weighted
from sassline_core.count.integer.work import Operation
from sassline_core.hardware.chips import ALL, WARP_SIZE, Trait, having, lacking
from sassline_core.launch import pipelines
from sassline_core.launch.launch import Launch
from sassline_core.sass.opcodes import ALU, FMA_HEAVY


class Densest(Record):
    width: str
    pipe: str
    opcode: str
    ops: dict[str, int]
    slots: int = 1
    chips: frozenset[int] = ALL


# Which targets have which instruction was found by compiling for each.
DENSEST = (
    Densest("int64", ALU, "IADD3", {kinds.ADD: 2}, slots=2),
    Densest("int64", FMA_HEAVY, "IMAD.WIDE", {kinds.MULTIPLY: 1, kinds.ADD: 1}, slots=2),
    Densest("int32", ALU, "IADD3", {kinds.ADD: 2}),
    Densest("int32", FMA_HEAVY, "IMAD", {kinds.MULTIPLY: 1, kinds.ADD: 1}),
    Densest("int16", ALU, "VIADDMNMX", {kinds.ADD: 2, kinds.MIN_MAX: 2}, chips=having(Trait.FUSED_MIN_MAX)),
    Densest("int16", ALU, "VIMNMX", {kinds.MIN_MAX: 2}, chips=having(Trait.BYTE_MIN_MAX)),
    Densest("int16", FMA_HEAVY, "IDP.2A", {kinds.DOT: 4}),
    Densest("int8", ALU, "VABSDIFF4", {kinds.ADD: 8, kinds.ABSOLUTE: 4}, chips=lacking(Trait.BYTE_MIN_MAX)),
    Densest("int8", ALU, "VIMNMX", {kinds.MIN_MAX: 4}, chips=having(Trait.BYTE_MIN_MAX)),
    Densest("int8", FMA_HEAVY, "IDP.4A", {kinds.DOT: 8}),
)


def hardware_roofs(launch: Launch, tally: Tally, slots: dict[str, int]) -> dict[str, float]:
    """Ops per cycle and SM, for each width that ran.

    Dense logic or the user's weights can put more in a slot than the table has. The roof then takes that density,
    so that it stays a roof.
    """
    density: dict[tuple[str, str], float] = defaultdict(float)
    for counted, ops in tally.totals.items():
        pipe, _ = pipelines.placement(counted.opcode, launch.cc)
        if pipe is not None and slots.get(pipe):
            density[counted.operation.width, pipe] += ops / (slots[pipe] * WARP_SIZE)
    without_roles = launch.settings._replace(roles={})
    for row in DENSEST:
        if launch.cc in row.chips:
            operations = [Operation(kind, row.width, DATA, ops) for kind, ops in row.ops.items()]
            ops = sum(operation.ops for operation in weighted(without_roles, row.opcode, operations)) / row.slots
            density[row.width, row.pipe] = max(density[row.width, row.pipe], ops)
    rates = launch.once(pipelines.rates)
    roofs = {}
    for width in tally.by(lambda counted: counted.operation.width):
        lanes_left, roof = rates[pipelines.ISSUE].lanes, 0.0
        for ops, pipe in sorted(((ops, pipe) for (w, pipe), ops in density.items() if w == width), reverse=True):
            lanes = min(lanes_left, rates[pipe].lanes)
            roof, lanes_left = roof + ops * lanes, lanes_left - lanes
        roofs[width] = roof
    return roofs
