"""Results kept compressed, at a few KiB each, and unpacked at each access."""

import copyreg
import pickle
from collections.abc import Callable, Sequence
from types import MappingProxyType
from typing import Any, TypeVar, overload

import pyzstd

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
