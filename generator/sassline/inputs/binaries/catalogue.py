"""Lists the kernels that a container holds for the chosen targets, without disassembling them."""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby
from pathlib import Path

from sassline.inputs.binaries import programs, symbols
from sassline.inputs.binaries.containers import CUBIN, PTX, Container, Image
from sassline.inputs.binaries.cubin import Cubin, Damaged, Declared
from sassline.inputs.binaries.search import triton_metadata
from sassline.inputs.binaries.targets import Target
from sassline.inputs.origin import Origin

_ENTRY = re.compile(rb"^\s*(?:\.\w+\s+)*\.entry\s+([\w$%]+)", re.MULTILINE)


@dataclass(frozen=True)
class Place:
    """One cubin, or one text of PTX."""

    container: Container
    image: Image
    member: int
    """Among those of the same image."""
    target: str
    is_linked: bool = False
    dynamic_shared_bytes: int | None = None
    gpu: int | None = None
    """The compute capability that was asked for, where it is not the code's own."""

    def loads_on(self, cc: int) -> bool:
        return Target.named(self.target).loads_on(cc, self.image.kind == PTX)

    @property
    def is_loadable(self) -> bool:
        return self.gpu is None or self.loads_on(self.gpu)

    @property
    def cc(self) -> int:
        """Of the GPU that would run it."""
        return self.gpu or Target.named(self.target).cc


@dataclass(frozen=True, slots=True)
class Held:
    place: Place
    symbol: str
    demangled: str | None
    declared: Declared | None
    """None in PTX."""

    def origin(self, index: int = 0) -> Origin:
        file, name = str(self.place.container.path), symbols.function_name(self.symbol)
        return Origin(file, index, "kernel", None, name, self.demangled or "", self.symbol)


@dataclass
class Contents:
    kernels: list[Held] = field(default_factory=list)
    targets: list[str] = field(default_factory=list)
    """All that it has, chosen or not."""
    matched: set[Target] = field(default_factory=set)
    problem: str | None = None


_Unpacked = tuple[Place, list[tuple[str, Declared | None]]]


def contents(container: Container, targets: Sequence[Target], scratch: Path) -> Contents:
    """For each target, what the driver would load there. If that is nothing, the kernels are listed as not loadable.

    Without targets, every cubin, and the PTX for which no cubin was made.
    """
    found = Contents()
    try:
        with container.opened(scratch) as unpacker:
            images = unpacker.images()
            compiled = {_cc(image) for image in images if image.kind == CUBIN}
            distinct = [image for image in images if image.kind == CUBIN or _cc(image) not in compiled]
            found.targets = list(map(_name, distinct))

            @cache
            def unpack(*wanted: Image) -> list[_Unpacked]:
                return [
                    _read(Place(container, image, member, _name(image)), path.read_bytes())
                    for image, paths in unpacker.extract(list(wanted)).items()
                    for member, path in enumerate(paths)
                ]

            chosen = {} if targets else dict(unpack(*distinct))
            for target in targets:
                for place, kernels in _loaded(images, target, unpack) or unpack(*distinct[:1]):
                    chosen[place if place.cc == target.cc else replace(place, gpu=target.cc)] = kernels
                    if kernels and place.loads_on(target.cc):
                        found.matched.add(target)
            for place, kernels in chosen.items():
                found.kernels += [Held(place, symbol, symbols.demangled(symbol), own) for symbol, own in kernels]
    except (programs.Refused, programs.Killed, Damaged, OSError) as error:
        found.problem = f"{container.path}: cannot read its GPU code: {error}"
    return found


def _loaded(images: list[Image], gpu: Target, unpack: Callable[..., list[_Unpacked]]) -> list[_Unpacked]:
    """The newest cubin that the GPU can run, or else the newest PTX.

    CUDA does not say whether it prefers sm_90 or sm_90a, so both count unless the target names a variant.
    """

    def preference(image: Image) -> tuple[bool, int]:
        return image.kind == PTX, -_cc(image)

    # A cubin's variant is known only once it is unpacked.
    possible = (image for image in images if Target(_cc(image)).loads_on(gpu.cc, image.kind == PTX))
    for _, equals in groupby(sorted(possible, key=preference), key=preference):
        if loaded := [each for each in unpack(*equals) if each[0].loads_on(gpu.cc)]:
            return [each for each in loaded if gpu.variant and Target.named(each[0].target) == gpu] or loaded
    return []


def _cc(image: Image) -> int:
    return Target.named(image.architecture).cc


def _name(image: Image) -> str:
    return f"{'sm' if image.kind == CUBIN else 'compute'}_{image.architecture}"


def _read(place: Place, data: bytes) -> _Unpacked:
    if place.image.kind == PTX:
        return place, [(symbol.decode(), None) for symbol in _ENTRY.findall(data)]
    cubin = Cubin(data)
    target = place.target.rstrip("af") + cubin.variant if cubin.variant else place.target
    place = replace(place, target=target, is_linked=cubin.is_linked, dynamic_shared_bytes=_triton(place.container.path))
    return place, [(kernel.symbol, kernel) for kernel in cubin.kernels]


def _triton(cubin: Path) -> int | None:
    """The shared memory that Triton asks for at the launch."""
    try:
        noted = json.loads(triton_metadata(cubin).read_bytes())
        return int(noted["shared"]) if "num_warps" in noted else None
    except (OSError, ValueError, LookupError, TypeError):
        return None
