"""Integer instructions that belong to the compiler's own routines: 64-bit division, and floating-point functions."""

from collections.abc import Iterator

from sassline_core.count.integer import kinds
from sassline_core.count.integer.idioms import Claim
from sassline_core.count.integer.source import Source
from sassline_core.sass import truth_tables, values
from sassline_core.sass.lifting import Lifted
from sassline_core.sass.values import Value, reach


class DivisionFastPaths:
    """A 64-bit division calls its routine only if a high word is not 0. Otherwise it divides inline, in 32 bits."""

    def __init__(self, graph: Lifted, source: Source) -> None:
        self.inline: set[int] = set()
        self.claims: list[Claim] = []
        calls = {call.index: call for call in graph.of(values.DIVIDE) if call.bits == 64}
        flow, at = graph.flow, dict[int, list[Value]]()
        blocks, successors = flow.graph.blocks, flow.graph.successors
        for value in graph.all if calls else ():
            at.setdefault(value.index, []).append(value)
        for fork, both in successors.items() if calls else ():
            for slow, fast in (both, both[::-1]) if len(both) == 2 else ():
                if not (call := calls.get(blocks[slow][-1])):
                    continue
                tests = list(_size_test(at.get(blocks[fork][-1], [])))
                inline = [value for index in blocks[fast] for value in at.get(index, ())]
                divides = any(flow.accesses[i].instruction.opcode.endswith("I2F.U32.RP") for i in blocks[fast])
                joins = successors[fast] in ([after := blocks[slow].stop], successors.get(after))
                # With a low word of 0, as in `(x << 40) / y`, little or nothing is left of the inline division.
                highs = [word for test in tests for word in test.value.args if word in call.args]
                is_fast_path = len(inline) < 16 and (len(tests) > 1 or any(v.table == truth_tables.NOT for v in inline))
                folded = highs and tests[0].value.index in blocks[fork] and (divides or (joins and is_fast_path))
                if divides or folded:
                    self.inline.update(blocks[fast], (word.index for word in highs if word.op == values.LEFT))
                    if folded and source.part_of.keys().isdisjoint(inline):  # the test stands for both paths
                        self.claims += map(Claim, (call, *inline))
                        tests[0] = Claim(tests[0].value, 0, kinds.DIVIDE, call)
                    self.claims += tests
                    if successors[fast] != [after] and after in blocks:
                        self.claims += _remainder([value for index in blocks[after] for value in at.get(index, ())])


def _size_test(branch: list[Value]) -> Iterator[Claim]:
    for test in (arg for value in branch for arg in value.args if arg.op == values.COMPARE):
        yield Claim(test)
        yield from (Claim(word) for word in test.args if word.table == truth_tables.OR and len(word.users) == 1)


def _remainder(after_call: list[Value]) -> Iterator[Claim]:
    """Before the paths join, the slow one computes only if the remainder is wanted beside the quotient."""
    if product := next((value for value in after_call if value.op == values.LOW_PRODUCT), None):
        yield from (Claim(value) for value in after_call if value is not product)
        yield Claim(product, 0, kinds.DIVIDE)


def float_bits(graph: Lifted) -> set[Value]:
    """Division, `exp` and their like take floats apart with integer instructions, and put floats together again."""
    floats, flow = graph.of(values.FLOAT), graph.flow
    if not floats:
        return set()
    sources = (values.LOAD, values.PARAMETER, values.MERGE)
    operands = {arg for value in floats for arg in value.args if arg.op in sources}
    on_floats = reach((*floats, *operands), lambda value: [u for u in value.users if u.op != values.CONVERT])
    ends, not_integer = graph.of(values.STORE, values.ADDRESS), (values.FLOAT, values.CONVERT)
    as_integers = reach(
        ends, lambda v: [arg for arg in (v.args[:2] if v.op == values.SELECT else v.args) if arg.op not in not_integer]
    )
    slow_paths = set[int]()
    for body in flow.routines.values():  # called for special values, they return a float made of integer steps
        found = [flow.accesses[index] for index in body]
        if any(access.base == "MUFU" for access in found) and not any(access.addresses for access in found):
            slow_paths.update(body)
    return {v for v in on_floats if v.op != values.ATOMIC and (v not in as_integers or v.index in slow_paths)}
