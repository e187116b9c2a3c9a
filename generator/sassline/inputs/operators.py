"""The NVTX ranges that PyTorch's `emit_nvtx` opens around its operators.

    aten::mm, seq = 345, op_id = 379, sizes = [[4096, 768], [768, 50257]], input_op_ids = [(377,0), (0,-1)]

`record_function` writes its ranges in the same way, but they are the user's own, and no operators.
"""

import re
import sys
from collections.abc import Iterable
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

from sassline.inputs.nvtx import Range

Shape = tuple[int, ...]

_ENGINE = "autograd::engine::evaluate_function: "
_FIELDS = re.compile(
    r"(?P<name>.*?)(, seq = (?P<seq>-?\d{1,18}))?(, op_id = (?P<id>\d{1,18}))?"
    r"(, sizes = (?P<sizes>[][\d, ]*?))?(, input_op_ids = (?P<producers>[][()\d, -]*))?",
    re.DOTALL,
)
_LONGEST_SIZES = 80
_COMPILER = re.compile(r"Torch-Compiled Region|TorchDynamo |Pregraph bytecode|AOTDispatcher |## Call |triton_")


class Argument(NamedTuple):
    shape: Shape
    producer: tuple[int, int] | None
    """The ID of the operator that last returned this tensor, and which of its results it was."""


class Operator(NamedTuple):
    name: str
    seq: int | None
    """Shared by a backward node and the forward operator that recorded it."""
    id: int | None
    """Rises in the order of the calls."""
    arguments: tuple[Argument, ...]
    """The tensors with at least one dimension. PyTorch states stale producers for scalars."""

    @property
    def is_backward(self) -> bool:
        return self.name.startswith(_ENGINE)

    @property
    def title(self) -> str:
        return self.name.removeprefix(_ENGINE)


def operators(ranges: Iterable[Range]) -> tuple[Operator, ...]:
    """The outermost first."""
    read = (_read(found.name) for found in ranges if found.nested and found.domain is None)
    return tuple(found for found in read if isinstance(found, Operator))


def own_name(found: Range) -> str | None:
    """What the program's author called this range. None for one of PyTorch's operators, or of its compiler."""
    read = _read(found.name) if found.nested and found.domain is None else found.name
    return read if isinstance(read, str) else None


def call_pattern(found: Range) -> str | None:
    """A regex for the ranges of this operator with these sizes. It has none of `--nvtx-include`'s delimiters."""
    fields = _FIELDS.fullmatch(found.name) if found.nested and found.domain is None else None
    if not (fields and fields["sizes"]):
        return None
    name, sizes = (re.sub(r"(?a)\W", ".", text) for text in (fields["name"], f"sizes = {fields['sizes']}"))
    return sys.intern(f"{name}.*{sizes[:_LONGEST_SIZES]}.*")


@lru_cache(maxsize=1 << 12)
def _read(text: str) -> Operator | str | None:
    fields = _FIELDS.fullmatch(text)
    if not fields or not (fields["seq"] or fields["id"] or fields["sizes"] or text.startswith("aten::")):
        return text
    name = fields["name"]
    if "::" not in name and not fields["seq"]:
        return None if _COMPILER.match(name) else name
    sizes = re.findall(r"\[([\d, ]*)\]", (fields["sizes"] or "")[1:-1])
    shapes = [tuple(map(int, re.findall(r"\d{1,18}", listed))) for listed in sizes]
    pairs = re.findall(r"\((\d{1,18}),(-?\d{1,9})\)", fields["producers"] or "")
    producers = [(int(id_), int(result)) if int(id_) else None for id_, result in pairs]
    arguments = zip_longest(shapes, producers if len(producers) == len(shapes) else [])
    seq, id_ = (int(fields[key]) if fields[key] else None for key in ("seq", "id"))
    return Operator(name, seq, id_, tuple(Argument(*pair) for pair in arguments if pair[0]))
