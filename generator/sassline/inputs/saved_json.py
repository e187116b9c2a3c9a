"""Reads back what `sassline report --format json` or `sassline.api.analyse` gave, of this or an earlier release."""

import json
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar

from sassline.errors import UserError
from sassline.inputs import kinds
from sassline.inputs.reader import holds_measurements

T = TypeVar("T")
_MOST_BYTES = 4 << 30
_START = re.compile(rb'[\xbb-\xff]*\s*(\{\s*["}]|\[\s*[{\]])')


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e30


def _is_amount(value: Any) -> bool:
    return _is_number(value) and value >= 0


def _optional(shape: object, keys: str) -> dict[str, object]:
    return {f"{key}?": shape for key in keys.split()}


# All that `diff` and `check` read. A shape is a type, a test, a list of one shape, a tuple of shapes, or a dict of
# them, where `*` is every key, and a key with `?` may be null or absent.
_FORM = {
    **_optional(str, "family input accumulator source_input"),
    **_optional(bool, "sparse emulated tensor_cores"),
    "possible_inputs": [str],
    "shape?": [int],
    "ops?": _is_amount,
}
_CHANGE = {
    "cause": str,
    "saves_pct?": _is_number,
    "saves_pct_range?": (_is_number, _is_number),
    "advice?": str,
    "evidence?": {"*?": _is_number},
    "source?": {"file": str, "line": int},
}
_LAUNCH = {
    **_optional(str, "name demangled_name mangled_name device compute_capability file workload"),
    **_optional(_is_amount, "seconds clock_hz sms index process"),
    **_optional([_is_amount], "grid block"),
    "failed?": bool,
    "nvtx?": [{"domain?": str, "name": str, "nested": bool}],
    "missing?": [{"analysis": str, "reason": lambda text: text and isinstance(text, str), "collect_with?": str}],
    "verdict?": {"limit?": str, "changes": [_CHANGE], "harmless": [str], "unchecked": [str]},
    "integer?": {
        **_optional(_is_amount, "ops_per_second ceiling_ops_per_second"),
        "ops?": {"*?": {"*?": _is_amount}},
        "memory?": {"*?": {"ops_per_byte?": _is_amount}},
    },
    "occupancy?": {
        **_optional(_is_amount, "theoretical_pct achieved_pct device_pct"),
        "losses_pct?": {"*?": _is_number},
        "main_cause?": str,
    },
    "mma?": {
        **_optional(bool, "tensor_cores emulated"),
        **_optional(_is_amount, "ops placeholder_ops"),
        "evidence": str,
        "forms": [_FORM],
    },
    "bound?": {"class?": str, "fewest_sms?": _is_amount, "loads_pct?": {"*?": _is_amount}},
    "roofline?": {
        "work": str,
        **_optional(_is_amount, "roof_pct roof_ops_per_second ops_per_second"),
        "memory?": {"*?": _optional(_is_amount, "bytes bytes_per_second")},
    },
}


def _flaws(value: Any, shape: Any, path: str = "") -> Iterator[tuple[str, object]]:
    """The path and the value of whatever is not of this shape. What is absent is set to null."""
    if isinstance(shape, dict) and isinstance(value, dict):
        for key, inner in shape.items():
            for name in value if key == "*?" else [key.removesuffix("?")]:
                if value.setdefault(name, None) is not None or not key.endswith("?"):
                    yield from _flaws(value[name], inner, f"{path}.{name}")
    elif isinstance(shape, list) and isinstance(value, list):
        for item in value:
            yield from _flaws(item, shape[0], path)
    elif isinstance(shape, tuple) and isinstance(value, list) and len(value) == len(shape):
        for item, inner in zip(value, shape, strict=True):
            yield from _flaws(item, inner, path)
    elif not (type(value) is shape if isinstance(shape, type) else callable(shape) and shape(value)):
        yield path[1:], value


def _number(text: str) -> float:
    """Some tools save a count as 256.0."""
    return int(number) if (number := float(text)).is_integer() else number


def is_json(path: Path) -> bool:
    """Of a file that may be compressed. A program's own output, ahead of an export, may start like JSON."""
    return bool(_START.match(kinds.start_of(path, 256).replace(b"\0", b""))) and not holds_measurements(path)


def read_json(path: Path, schema: int, keep: Callable[[Mapping[str, Any]], T]) -> tuple[list[T], list[str]]:
    """What `keep` makes of each launch as it is parsed, and the problems that the file was saved with."""

    def launch_or_other(found: dict[str, Any]) -> object:
        """A launch becomes a tuple, which JSON has none of."""
        if not found.get("name") or "seconds" not in found or "launches" in found:
            return found
        for key, value in _flaws(found, _LAUNCH):
            raise UserError(f"{path}: the JSON is damaged: a launch has a bad `{key}`: {value!r:.40}")
        return (keep(found),)

    try:
        with path.open("rb") as file:
            text = kinds.unpacked(file).read(_MOST_BYTES + 1)
        if len(text) > _MOST_BYTES:
            raise UserError(f"{path}: the JSON is over the limit of {_MOST_BYTES >> 30} GiB")
        document = json.loads(text, object_hook=launch_or_other, parse_float=_number)
    except OSError as error:
        raise UserError(f"{path}: {error.strerror}") from None
    except (ValueError, RecursionError, EOFError, *kinds.BAD_PACKING) as error:
        raise UserError(f"{path}: the JSON is damaged or cut short: {error}") from None
    document = document if isinstance(document, dict) else {"kernels": document}
    if document.get("schema", schema) != schema:
        raise UserError(f"{path}: the JSON has schema {document['schema']!r:.40}, not {schema}: upgrade sassline")
    launches = document.get("kernels")
    if not (launches and isinstance(launches, list) and all(isinstance(launch, tuple) for launch in launches)):
        raise UserError(f"{path}: this JSON holds no launches as `sassline report --format json` writes them")
    if any(_flaws(document, {"problems?": [str]})):
        raise UserError(f"{path}: the JSON is damaged: `problems` is not a list of texts")
    problems = [f"{problem} (`{path}` was saved with a problem)" for problem in document["problems"] or ()]
    return [kept for (kept,) in launches], problems
