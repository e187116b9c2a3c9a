"""Lists the kernels of some files, and chooses those to disassemble."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from sassline.inputs.binaries import catalogue, programs
from sassline.inputs.binaries.catalogue import Contents, Held
from sassline.inputs.binaries.containers import PTX, Container
from sassline.inputs.binaries.search import NO_CODE, search
from sassline.inputs.binaries.targets import Target
from sassline.inputs.selection import Chooser, Selection
from sassline.run.workers import cores, spread
from sassline_core.base.wording import listed

Progress = Callable[[Iterable[Any], int, str], Iterable[Any]]

_FEW_CONTAINERS = 8
"""They are listed sooner than a worker starts."""
_UNLINKED = (".o", ".a", ".obj", ".lib")


@dataclass
class Choice:
    kernels: list[Held] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    unmatched: dict[str, str] = field(default_factory=dict)


def choose(
    paths: Sequence[Path], selection: Selection, named: Sequence[str], scratch: Path, progress: Progress
) -> Choice:
    targets = {text: Target.named(text) for given in named for text in given.split(",")}
    choice, chooser = Choice(), Chooser(selection)
    present: set[str] = set()
    matched: set[Target] = set()
    for path in dict.fromkeys(paths):
        searched = search(path)
        parts, problems = searched.containers, searched.problems
        choice.problems += problems or ([] if parts else [f"{path}: {NO_CODE}"])
        if not parts:
            continue
        programs.require()
        of_container = partial(catalogue.contents, targets=list(targets.values()), scratch=scratch)
        lists = spread(of_container, parts, len(parts) > _FEW_CONTAINERS, cores())
        found: list[Contents] = list(progress(lists, len(parts), f"Listing {path.name}"))
        held = _most_finished([kernel for contents in found for kernel in contents.kernels])
        present.update(*(contents.targets for contents in found))
        matched.update(*(contents.matched for contents in found))
        choice.problems += _problems(path, parts, found, is_empty=not held and not targets)
        origins = [kernel.origin(index) for index, kernel in enumerate(held)]
        choice.kernels += [held[origin.index] for origin in chooser.choose(origins)]
    choice.kernels = _wanted(choice.kernels, {target.cc for target in matched})
    choice.unmatched = chooser.unmatched()
    for text, target in targets.items():
        if present and target not in matched:
            known = listed(sorted(present, key=Target.named))
            choice.unmatched[f"--target {text}"] = f"--target {text} matches no kernel; there is code for {known}"
    return choice


def _wanted(held: list[Held], gpus: set[int]) -> list[Held]:
    """Code that a GPU cannot load is dropped where another file has the kernel for it, or nothing at all loads."""
    loadable = {(kernel.symbol, kernel.place.cc) for kernel in held if kernel.place.is_loadable}
    return [
        kernel
        for kernel in held
        if kernel.place.is_loadable or (kernel.place.cc in gpus and (kernel.symbol, kernel.place.cc) not in loadable)
    ]


def _problems(path: Path, parts: list[Container], found: list[Contents], is_empty: bool) -> list[str]:
    """A linked file may keep the intermediate code of -dlto beside what was made of it."""
    problems = [
        contents.problem or f"{part.path}: code built with -dlto is compiled by the linker; give the linked file"
        for part, contents in zip(parts, found, strict=True)
        if contents.problem or (not contents.targets and (part.start == 0 or part.path.suffix in _UNLINKED))
    ]
    is_empty = is_empty or not any(contents.targets for contents in found)
    return problems or [f"{path}: its GPU code holds no compiled kernel"] * is_empty


def _most_finished(held: list[Held]) -> list[Held]:
    """A program keeps the unlinked code beside the linked."""

    def step(kernel: Held) -> tuple[tuple[object, ...], int]:
        place = kernel.place
        key = place.container.path, kernel.symbol, Target.named(place.target).cc, place.gpu
        return key, (place.image.kind != PTX) + place.is_linked

    steps = list(map(step, held))
    last = dict(sorted(steps, key=lambda pair: pair[1]))
    return [kernel for kernel, (key, reached) in zip(held, steps, strict=True) if reached == last[key]]
