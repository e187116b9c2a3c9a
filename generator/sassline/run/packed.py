"""Results kept compressed, at a few KiB each, and unpacked at each access."""

import copyreg
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any, TypeVar, overload

import pyzstd

from sassline.inputs.callers import Caller
from sassline.run.results import Identity, LaunchResult, identity_fields
from sassline_core.host.registry import ANALYSES

T = TypeVar("T")


def _read_only(items: dict[Any, Any]) -> MappingProxyType[Any, Any]:
    return MappingProxyType(items)


copyreg.pickle(MappingProxyType, lambda mapping: (_read_only, (dict(mapping),)))  # the default of some records' fields


def pack(item: object) -> bytes:
    return pyzstd.compress(pickle.dumps(item), 1)


class Packed(Sequence[T]):
    def __init__(self, packed: list[bytes], finish: Callable[[T], T] = lambda item: item) -> None:
        self._packed, self._finish = packed, finish

    def __len__(self) -> int:
        return len(self._packed)

    @overload
    def __getitem__(self, at: int) -> T: ...
    @overload
    def __getitem__(self, at: slice) -> "Packed[T]": ...
    def __getitem__(self, at: int | slice) -> "T | Packed[T]":
        if isinstance(at, slice):
            return Packed(self._packed[at], self._finish)
        return self._finish(pickle.loads(pyzstd.decompress(self._packed[at])))


@dataclass(frozen=True, slots=True, kw_only=True)
class PackedLaunch(Identity):
    """For sorting and matching many launches by their identity, which can be edited with `replace`."""

    analyses: int
    """How many have a result."""
    origin: Caller
    packed: bytes

    @classmethod
    def of(cls, launch: LaunchResult) -> "PackedLaunch":
        analyses = sum(getattr(launch, key) is not None for key in ANALYSES)
        origin, packed = launch.origin or Caller(), pack(replace(launch, views={}))
        return cls(**identity_fields(launch), analyses=analyses, origin=origin, packed=packed)

    def unpack(self) -> LaunchResult:
        """Without its views."""
        return replace(Packed[LaunchResult]([self.packed])[0], **identity_fields(self))
