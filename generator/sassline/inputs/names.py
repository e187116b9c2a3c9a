"""Short names that tell kernels apart. The rules go by how C++ names are built, and know no kernel.

A launcher that says nothing of the work, such as `elementwise_kernel` or `Kernel2`, gives way to the functor or the
configuration among its template arguments. More is added only where two kernels would look the same.
"""

import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache

from sassline.inputs.cpp_names import Type, instance, parse
from sassline.inputs.ellipses import ELLIPSIS, Index, cuts, fits

MOST_CHARACTERS = 48

Name = tuple[str, str | None]
"""A kernel's function name, and its demangled one."""

_LAUNCHER = re.compile(
    r"(?i)(_|\d|kernel|device|global|generic|static|launch(er)?|agent|apply|for_?each|multi_tensor"
    r"|elementwise|vectorized|unrolled|grid_stride|with_index)+"
)
_CALLABLE = re.compile(
    r"(?i:functor|wrapper)|(Ops?|_op|Fn|_fn|Func|Function)$"
    r"|^(?i:plus|minus|multiplies|divides|maximum|minimum|less|greater|sum|max|min|argmax|argmin)$"
)
_ELEMENT = re.compile(
    r"((un)?signed )?(char|short|int|long|long long)|unsigned|bool|double"
    r"|(?i:(__(nv_)?)?(half|[bt]?float|fp|u?int|complex)\d*(_e\dm\d\w*|_t)?)"
)
_NUMBER = re.compile(r"-?\d{1,20}")
_LEAST_TILE = 16
_SHORT_ANYWAY = 16


def short_names(kernels: Iterable[Name], most: int = MOST_CHARACTERS) -> dict[Name, str]:
    """For each kernel a name of at most `most` characters, by which `is_called` knows none of the others."""
    spelled = {kernel: _spellings(*kernel) for kernel in kernels}
    users = Counter(spelling for own in spelled.values() for spelling in own)
    index = Index(users)

    def choices(kernel: Name) -> Iterator[str]:
        first = spelled[kernel][0]
        own = [spelling for spelling in spelled[kernel] if users[spelling] == 1]
        own = [first] if first in own else own
        yield from (spelling for spelling in own if len(spelling) <= most)
        for cut in cuts(own[0], most) if own else ():
            if all(users[found] == 1 and found in spelled[kernel] for found in index.fitting(cut)):
                yield cut
        room = most - len(tag := _tag(*kernel))
        yield (first if len(first) <= room else next(cuts(first, room))) + tag

    return {kernel: next(choices(kernel)) for kernel in spelled}


def short_name(name: str, demangled: str | None) -> str:
    """Of a kernel that is shown alone, with no limit on the length."""
    return _spellings(name, demangled)[0]


def is_called(kernel: Name, asked: str) -> bool:
    """Whether `asked` is a name that is ever printed for this kernel. `…` or `...` stands for any text."""
    asked = "".join(asked.split()).removesuffix(_tag(*kernel)).replace("...", ELLIPSIS)
    return any(fits(asked, "".join(spelling.split())) for spelling in _spellings(*kernel))


@lru_cache(maxsize=1 << 14)
def _spellings(name: str, demangled: str | None) -> tuple[str, ...]:
    """From the shortest that says what the kernel does, to the one that says all."""
    demangled = demangled or name
    kernel = parse(demangled)
    if demangled == name or kernel.name != name:
        return tuple(dict.fromkeys([name, demangled]))
    is_launcher = bool(_LAUNCHER.fullmatch(name))
    works = _functor_names(kernel) or (_configuration_names(kernel) if is_launcher else [])
    heads = [name.strip("_").partition("_")[0], name] if is_launcher else [name]
    alone = [work for work in works[:is_launcher] if len(name + work) > _SHORT_ANYWAY]
    found = [*alone, *(instance(head, work) for work in works for head in heads)] or [name]
    qualified = re.search(rf"(\w+::)*{re.escape(name)}(?=[<(])", demangled)
    found += [
        str(kernel),
        *([] if works else [instance(name, *_features(kernel))]),
        f"{kernel}({', '.join(map(str, kernel.parameters))})",
    ]
    return tuple(dict.fromkeys([*found, qualified[0] if qualified else name, demangled, name]))


def _functor_names(kernel: Type) -> list[str]:
    """The innermost callable does the work, and those around it adapt it. A second one is its operation."""
    given = list(filter(_is_callable, kernel.arguments))
    if not given:
        return []
    outer, *operations = given
    callables = [(found, depth) for found, depth in outer.walk() if _is_callable(found)]
    inner = max(callables, key=lambda pair: pair[1])[0]
    element = _elements(found for found, _ in outer.walk())[:1]
    if not element and not inner.arguments:
        element = [name for name, _ in Counter(_elements(inner.parameters)).most_common(1)]
    work = instance(inner.name or "lambda", *(found.name for found in operations[:1] if not found.is_lambda), *element)
    return [work, *(instance(found.name, work) for found, _ in callables if found is not inner and not found.is_lambda)]


def _is_callable(found: Type) -> bool:
    return found.is_lambda or bool(_CALLABLE.search(found.name))


def _configuration_names(kernel: Type) -> list[str]:
    classes = (found for found in kernel.arguments if not re.match(r"true$|false$|-?\d", found.name))
    return [instance(found.name, *_features(found)) for found in classes if not _elements([found])][:1]


def _features(template: Type) -> list[str]:
    """The first tile, which is a list of sizes, and the type of the elements, which mostly follows it."""
    types = [found for found, _ in template.walk()]
    for at, found in enumerate(types):
        sizes = [argument.name for argument in found.arguments if _NUMBER.fullmatch(argument.name)]
        if len(sizes) > 1 and max(map(int, sizes)) >= _LEAST_TILE:
            return ["x".join(sizes), *(_elements(types[at:]) or _elements(types))[:1]]
    return _elements(types[1:])[:1]


def _elements(types: Iterable[Type]) -> list[str]:
    return [str(found).strip(" &*") for found in types if _ELEMENT.fullmatch(found.name.strip(" &*"))]


def _tag(name: str, demangled: str | None) -> str:
    return f"#{zlib.crc32((demangled or name).encode(errors='replace')) >> 12:05x}"
