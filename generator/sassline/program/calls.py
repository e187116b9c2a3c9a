"""The program as calls of operators, joined by the tensors that they pass on.

A report has only the operators that launched something. So a tensor that went through a view names a producer that is
not there, and its real one is inferred from the order of the calls and the number of elements.
"""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import NamedTuple

from sassline.inputs.callers import CUDNN, PYTORCH, Caller
from sassline.inputs.operators import Argument, Operator, Shape
from sassline.program.launches import Launch, time_of
from sassline.run.summary import grouped

_STREAMING = re.compile(
    r"(?i)elementwise|reduce_kernel|soft_?max|(layer|batch|group|rms)_?norm|bn_[fb]w|RowwiseMoments|GammaBeta"
    r"|FusedParams|dropout|CatArray|nll_loss|triu_tril"
)
"""The kernels of pointwise operators, reductions and normalisations."""
_NOT_STREAMING = re.compile(r"conv|mm$|attention|index|gather|scatter|embedding|sort|topk|unique|nonzero")
_OVERWRITES = re.compile(r"aten::(copy|fill|zero|normal|uniform|bernoulli)_$")
_REDUCES = re.compile(
    r"aten::(sum|nansum|mean|prod|amax|amin|arg(max|min)|var(_mean)?|std(_mean)?|all|any|(linalg_vector_)?norm"
    r"|nll_loss(2d)?_forward)$"
)
_NESTED = 3
"""Operators that one calls before it launches."""
_LOOK_BACK = 8
"""Calls among which the producer of a view is sought."""
_ELEMENT = re.compile(
    r"(?i)(float16|fp?16|half|h\d*gemm|^nvjet_(?:sm\d+_)?[th])|(\bfloat\b|f32)|(double|f64|d\d*gemm)"
    r"|OpaqueType<(?:\([a-z ]+\))?(\d+)>"
)


class Input(NamedTuple):
    shape: Shape
    producer: "Call | None"
    is_stated: bool
    """PyTorch named this very producer."""
    identity: tuple[int, int] | None
    """Equal for two inputs that are one tensor. None for one that is older than the ranges."""


class Matrices(NamedTuple):
    batch: int
    rows: int
    inner: int
    columns: int

    @property
    def flops(self) -> int:
        return 2 * prod(self)

    @property
    def elements(self) -> int:
        return self.batch * (self.inner * (self.rows + self.columns) + self.rows * self.columns)


@dataclass(eq=False)
class Call:
    launches: list[Launch]
    inputs: list[Input] = field(default_factory=list)
    readers: list[tuple["Call", Input]] = field(default_factory=list)
    stage: int = 0
    """How many calls that cannot be fused lie on the longest path to it."""
    forward: "Call | None" = None
    """For a backward call, the one whose gradient it computes."""

    @cached_property
    def id(self) -> int:
        """0 outside any operator."""
        return next((operator.id or 0 for operator in reversed(self.launches[0].operators)), 0)

    @property
    def next_stage(self) -> int:
        return self.stage + (not self.is_streaming)

    @cached_property
    def main(self) -> Launch:
        return max(self.launches, key=time_of)

    @property
    def origin(self) -> Caller:
        return self.launches[0].origin

    @property
    def op(self) -> str:
        return self.origin.op or ""

    @cached_property
    def is_streaming(self) -> bool:
        """A stock operator that does little but move its tensors."""
        return not _NOT_STREAMING.search(self.op) and all(map(is_streaming, self.launches))

    @cached_property
    def element_bytes(self) -> int:
        """Of its result. The ranges have no types, but the kernel is named after the first."""
        found = _ELEMENT.search(self.main.full_name)
        return 4 if not found or found[2] else 2 if found[1] else 8 if found[3] else int(found[4])

    @cached_property
    def matrices(self) -> Matrices | None:
        """The sizes of a GEMM."""
        if not re.match(r"aten::(mm|bmm|addmm|baddbmm|_addmm_activation)_?$", self.op):
            return None
        shapes = self.origin.shapes or ()
        first = int("add" in self.op and len(shapes) > 2)  # the bias comes first, and an `out` last
        if len(pair := shapes[first : first + 2]) < 2 or not 2 <= len(pair[0]) == len(pair[1]):
            return None
        return Matrices(prod(pair[0][:-2]), pair[0][-2], pair[0][-1], pair[1][-1])


def is_streaming(launch: Launch) -> bool:
    return launch.origin.library in (PYTORCH, CUDNN) and bool(_STREAMING.search(launch.full_name))


def calls_of(launches: Sequence[Launch]) -> list[Call]:
    """In launch order. A launch outside any operator is a call of its own, with no inputs."""
    return [
        call
        for same in grouped(launches, lambda launch: (launch.file, launch.process)).values()
        for call in _joined(same)
    ]


def _joined(launches: Sequence[Launch]) -> list[Call]:
    by_operator = grouped(launches, lambda one: (one.operators and one.operators[-1].id) or (one.position,))
    calls = list(map(Call, by_operator.values()))
    returned_by: dict[int | None, Call] = {}
    recorded_by: dict[int | None, Call] = {}
    ids, stages = [0], [0]  # after each call, the highest stage that any tensor can have
    for at, call in enumerate(calls):
        called = call.launches[0].operators
        for shape, producer in _arguments(called, returned_by):
            if producer is None:
                found = Input(shape, None, False, None)
            elif stated := returned_by.get(producer[0]):
                found, call.stage = Input(shape, stated, True, producer), max(call.stage, stated.next_stage)
            else:
                takes_lists = len(called[-1].arguments) > _LOOK_BACK
                found = _inferred(call, shape, producer, () if takes_lists else calls[max(0, at - _LOOK_BACK) : at])
                call.stage = max(call.stage, stages[bisect_right(ids, producer[0]) - 1])
            call.inputs.append(found)
            if found.producer:
                found.producer.readers.append((call, found))
        ids.append(max(ids[-1], call.id))
        stages.append(max(stages[-1], call.next_stage))
        returned_by |= {operator.id: call for operator in called if operator.id}
        for seq in (operator.seq for operator in called if operator.seq is not None):
            if call.origin.backward:
                call.forward = call.forward or recorded_by.get(seq)
            else:
                recorded_by[seq] = call
    return calls


def _arguments(called: Sequence[Operator], returned_by: dict[int | None, Call]) -> Iterator[Argument]:
    """What the innermost operator reads. A view that an outer one made gives way to that one's own argument."""
    if not called:
        return
    for at, argument in enumerate(called[-1].arguments):
        if at == 0 and _OVERWRITES.match(called[-1].name):
            continue
        for outer in reversed(called[:-1]):
            if argument.producer and argument.producer[0] > (outer.id or 0) and argument.producer[0] not in returned_by:
                same = [one for one in outer.arguments if prod(one.shape) == prod(argument.shape)]
                if same:
                    argument = argument._replace(producer=same[min(at, len(same) - 1)].producer)
        yield argument


def _inferred(reader: Call, shape: Shape, named: tuple[int, int], before: Sequence[Call]) -> Input:
    """A view of the latest result that has this size and no reader yet. Or else an input of the call before it, which
    an operator with nothing to do, such as a cast to the same type, returned as it was."""
    is_loop = any(call.origin == reader.origin and call.main.full_name == reader.main.full_name for call in before)
    # A loop may take slices in turn.
    earlier = [call for call in reversed(before) if 0 < call.id < named[0] and not is_loop]
    for call in earlier:
        if not call.readers and written_elements(call) == prod(shape):
            return Input(shape, call, False, named)
        if not call.is_streaming:
            break
    same = (one for call in earlier[:1] for one in call.inputs if one.shape == shape and named[0] - call.id <= _NESTED)
    return next(same, Input(shape, None, False, named))._replace(is_stated=False)


def written_elements(call: Call) -> int:
    """The ranges have no results, so the size comes from a reader, or else from the inputs."""
    if stated := [prod(found.shape) for _, found in call.readers if found.is_stated]:
        return max(stated)
    if product := call.matrices:
        return product.batch * product.rows * product.columns
    shapes = call.origin.shapes or ()
    if _REDUCES.match(call.op) or (call.op in ("aten::max", "aten::min") and len(shapes) == 1):
        return 1
    if call.op == "aten::cat":
        return sum(map(prod, shapes))
    if "elementwise" not in call.main.full_name:
        return max(map(prod, shapes), default=1)
    rank = max(map(len, shapes), default=0)
    return prod(map(max, zip(*((1,) * (rank - len(shape)) + shape for shape in shapes), strict=True)))
