"""Runs of pointwise operators and reductions, each of which reads what an earlier one wrote."""

import re
from collections.abc import Iterator, Sequence
from math import prod

from sassline.program.advice.kind import Kind, Part, lacks_shapes, launches_of, seconds_for
from sassline.program.calls import Call, Input, written_elements
from sassline.program.launches import time_of
from sassline_core.base.wording import counted

_OPTIMIZER = re.compile(r"Optimizer\.step#(AdamW?)\.step")
_ADAM_BYTES = 28
"""For each FP32 parameter: it reads that, the gradient and two moments, and writes three of them."""
_ON_CHIP_ELEMENTS = 1 << 15
"""A longer reduction reads its input again for whatever follows."""
_SLOW_PIPE = "fp64"
"""Fusion moves fewer bytes, but this pipe keeps its work."""
_MOST_NAMED = 6


def _find(calls: Sequence[Call]) -> Iterator[Part]:
    steps: dict[str, list[Call]] = {}
    others = []
    for call in calls:
        names = (name for path in call.main.range_paths for name in path)
        if found := next(filter(None, map(_OPTIMIZER.fullmatch, names)), None):
            steps.setdefault(found[1], []).append(call)
        elif call.op and call.is_streaming:
            others.append(call)
    for name, step in steps.items():
        updated = [call for call in step if "addcdiv" in call.op]  # it takes three tensors for each parameter
        parameters = sum(prod(shape) for call in updated for shape in call.origin.shapes or ()) / 3
        if parameters and (peaks := step[0].main.reading.peaks):
            after = seconds_for(peaks, parameters * _ADAM_BYTES * updated[0].element_bytes / 4)
            yield Part(launches_of(step), after, name, step[0].origin)
    runs = _runs(others)
    run_of = {call: at for at, run in enumerate(runs) for call in run}
    for run in runs:
        if peaks := run[0].main.reading.peaks:
            launches = launches_of(run)
            busy = [(one.reading.loads_pct.get(_SLOW_PIPE) or 0) * time_of(one) for one in launches]
            after = max(seconds_for(peaks, _read(run, run_of) + _written(run)), sum(busy) / 100)
            yield Part(launches, after, origin=run[0].origin)


def _runs(calls: Sequence[Call]) -> list[list[Call]]:
    """A producer that is only inferred may extend a run, but cannot make one."""
    run_of = {call: [call] for call in calls}
    proven = set()
    for call in calls:
        for one in call.inputs:
            if one.producer not in run_of or one.producer.origin.backward != call.origin.backward:
                continue
            if one.producer.stage == call.stage:
                proven |= {call} if one.is_stated else set()
                small, large = sorted((run_of[call], run_of[one.producer]), key=len)
                if small is not large:
                    large += small
                    run_of |= dict.fromkeys(small, large)
    runs = {id(run_of[call]): run_of[call] for call in calls if call in proven}
    return [sorted(run, key=lambda call: call.launches[0].position) for run in runs.values()]


def _read(run: Sequence[Call], run_of: dict[Call, int]) -> float:
    """From outside. Of a fused forward run, backward reads one tensor, and computes the others again."""
    inside, sizes, nameless, again = set(run), dict[object, float](), 0.0, 0.0
    for call in run:
        for at, one in enumerate(call.inputs):
            size = _bytes(one, call)
            if one.identity is None:
                # It may or may not be one that another call of the run reads too, so take the mean.
                nameless += size / 2
                sizes[one.shape, call.inputs[:at].count(one)] = size / 2
            elif one.producer not in inside:
                is_saved = one.producer in run_of and one.producer.origin.backward != call.origin.backward
                key = run_of[one.producer] if one.producer and is_saved else one.identity
                sizes[key] = max(sizes.get(key, 0), size)
            is_long = prod(one.shape) > _ON_CHIP_ELEMENTS * written_elements(call)
            if is_long and any(reader in inside for reader, _ in call.readers):
                again = max(again, size)
    once = nameless + sum(sizes.values())
    return once + min(again, once)


def _bytes(one: Input, reader: Call) -> int:
    if one.is_stated and one.producer and one.producer.is_streaming:
        return prod(one.shape) * one.producer.element_bytes
    is_cast = any(operator.name == "aten::_to_copy" for operator in reader.main.operators)
    return prod(one.shape) * ({2: 4, 4: 2}.get(reader.element_bytes, 4) if is_cast else reader.element_bytes)


def _written(run: Sequence[Call]) -> float:
    """What is read outside or by nothing that the report shows, and the older tensors that it updates in place."""
    inside, tensor_of, sizes = set(run), dict[Call | None, Call](), dict[Call, int]()
    for call in run:
        updated = call.inputs[0] if call.op.endswith("_") and call.op != "aten::copy_" and call.inputs else None
        tensor_of[call] = tensor_of.get(updated.producer, call) if updated else call
        readers = [reader for reader, _ in call.readers if reader.origin.backward == call.origin.backward]
        if not readers or not inside.issuperset(readers) or (updated and not updated.producer):
            sizes[tensor_of[call]] = written_elements(call) * call.element_bytes
    return sum(sizes.values())


def _words(parts: Sequence[Part]) -> str:
    first = parts[0]
    if first.edit:
        return (
            f"{first.edit} makes {counted(len(first.launches), 'kernel')} of its update, each a pass over the "
            f"parameters. Pass fused=True to torch.optim.{first.edit}."
        )
    called = (launch.operators[-1].title.replace("copy_", "copy") for launch in first.launches)
    names = list(dict.fromkeys(name.removeprefix("aten::") for name in called))
    listed = ", ".join(names[:_MOST_NAMED]) + ", ..." * (len(names) > _MOST_NAMED)
    others = f" There are {len(parts):,} such runs." * (len(parts) > 1)
    return (
        f"A run of {len(first.launches):,} launches ({listed}) passes its intermediate results through memory.{others} "
        "Wrap the function or the model in torch.compile, which moves only a run's own inputs and outputs."
    )


KIND = Kind("fusion", "Unfused operators", _find, _words, lacks_shapes)
