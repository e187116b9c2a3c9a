"""Reads a launch's JSON, of this or any earlier release, into the records that it was written from.

The records' annotations are the schema. A field that was not saved is unknown: its default, an empty mapping, or None.
So a field that came after the first release can be None whatever its annotation.
"""

import inspect
from collections.abc import Mapping, Sequence
from functools import cache
from types import NoneType
from typing import Any, NamedTuple, get_args, get_origin, get_type_hints

from sassline.errors import UserError
from sassline.run.results import NOT_SAVED, LaunchResult

_LARGEST = 1e30
_ALWAYS_SAVED = {
    "verdict": "changes harmless unchecked",
    "verdict.changes": "cause",
    "verdict.changes.source": "file line",
    "mma": "evidence forms",
    "mma.forms": "possible_inputs",
    "roofline": "work",
    "bound.curve": "blocks blocks_per_sm block_seconds sm_seconds shared_seconds fixed_seconds",
    "nvtx": "name nested",
    "missing": "analysis reason",
}
"""Every release wrote these, and none can be read as unknown. The list never grows."""


class _Field(NamedTuple):
    name: str
    key: str
    kind: Any
    has_default: bool


def decode(saved: Mapping[str, Any]) -> LaunchResult:
    """Fields that this release does not know are passed over. A value of the wrong type is an error that names it."""
    launch: LaunchResult = _decoded(saved, LaunchResult, "")
    for key in ("seconds", "clock_hz", "sms", "index"):
        _require((getattr(launch, key) or 0) >= 0, saved.get(key), key)
    for gap in launch.missing:
        _require(bool(gap.reason), gap.reason, "missing.reason")
    return launch


def _decoded(value: Any, kind: Any, path: str) -> Any:
    if kind is float or kind is int:
        _require(type(value) in (int, float) and abs(value) < _LARGEST, value, path)
        return value
    if kind is str or kind is bool:
        _require(isinstance(value, kind), value, path)
        return value
    container, inner = _parts(kind)
    if NoneType in inner:
        return None if value is None else _decoded(value, inner[0], path)
    if container is None:
        return _record(value, kind, path)
    if container in (dict, Mapping):
        return _mapping(value, inner[0], inner[1], path)
    _require(isinstance(value, list | tuple), value, path)
    kinds = inner if container is tuple and inner[-1] is not ... else inner[:1] * len(value)
    _require(len(kinds) == len(value), value, path)
    items = (_decoded(item, each, path) for item, each in zip(value, kinds, strict=True))
    return tuple(items) if container is Sequence else container(items)


def _record(saved: Any, kind: Any, path: str) -> Any:
    _require(isinstance(saved, Mapping), saved, path)
    for key in _ALWAYS_SAVED.get(path, "").split():
        _require(saved.get(key) is not None, None, f"{path}.{key}")
    found = {}
    for name, key, field_kind, has_default in _fields(kind):
        if (value := saved.get(key)) is not None:
            found[name] = _decoded(value, field_kind, f"{path}.{key}" if path else key)
        elif not has_default:
            found[name] = {} if _parts(field_kind)[0] in (dict, Mapping) else None
    return kind(**found)


def _mapping(saved: Any, key_kind: Any, item_kind: Any, path: str) -> dict[Any, Any]:
    """Where an item cannot be None, null stood for NaN, and its key is left out."""
    _require(isinstance(saved, Mapping) and (key_kind is str or all(map(_is_count, saved))), saved, path)
    kept = (key for key, item in saved.items() if item is not None or NoneType in _parts(item_kind)[1])
    return {key_kind(key): _decoded(saved[key], item_kind, f"{path}.{key}") for key in kept}


def _is_count(key: object) -> bool:
    return str(key).isdecimal() and len(str(key)) < 30


@cache
def _parts(kind: Any) -> tuple[Any, tuple[Any, ...]]:
    return get_origin(kind), get_args(kind)


@cache
def _fields(record: Any) -> list[_Field]:
    parameters = inspect.signature(record).parameters
    return [
        _Field(name, name.rstrip("_"), kind, parameters[name].default is not inspect.Parameter.empty)
        for name, kind in get_type_hints(record).items()
        if record is not LaunchResult or name not in NOT_SAVED
    ]


def _require(is_right: bool, value: object, path: str) -> None:
    if not is_right:
        raise UserError(f"a launch has a bad `{path}`: {value!r:.40}")
