"""Parses a demangled C++ name into a tree of types, without namespaces or casts. Any text gives some tree."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_NOISE = {
    r"(<unnamed>|\(anonymous namespace\))::|\(instance \d+\)|\[abi:\w*\]|::operator ?\(\)|\bconst\b": "",
    r"\(bool\)0": "false",
    r"\(bool\)1": "true",
    r"\([\w: ]+\)(?=-?\d)": "",
    r"\b\w+::(?![\[{])": "",
    r"\b(?:C|Int)<(\d+)>": r"\1",  # a constant as a type
}
_MOST_DEPTH = 64


@dataclass
class Type:
    name: str = ""
    """A lambda has the name of the function around it."""
    arguments: list["Type"] = field(default_factory=list)
    parameters: list["Type"] = field(default_factory=list)
    is_lambda: bool = False

    def __str__(self) -> str:
        return instance(self.name, *map(str, self.arguments))

    def walk(self, depth: int = 0) -> Iterator[tuple["Type", int]]:
        """This type and all within its template arguments, each with its depth."""
        yield self, depth
        for argument in self.arguments:
            yield from argument.walk(depth + 1)


def instance(name: str, *arguments: str) -> str:
    return f"{name}<{', '.join(arguments)}>" if arguments else name


def parse(demangled: str) -> Type:
    for noise, clean in _NOISE.items():
        demangled = re.sub(noise, clean, demangled)
    root = current = Type()
    opened: list[tuple[Type, list[Type]]] = []
    for token in re.findall(r"[<>(),]|[^<>(),]+", demangled):
        if token in "<(" and len(opened) < _MOST_DEPTH:
            items = [Type()]
            if token == "(":
                current.parameters = items
            elif not current.arguments:  # any later ones are a member's
                current.arguments = items
            opened.append((current, items))
            current = items[0]
        elif token == "," and opened:
            opened[-1][1].append(current := Type())
        elif token in ">)" and opened:
            current, items = opened.pop()
            items[:] = [item for item in items if item.name or item.is_lambda]
        else:
            name, *lambdas = re.split(r"[\[{]lambda", token)
            current.is_lambda |= bool(lambdas)
            current.name = current.name or " ".join(name.strip(": ").split()).removeprefix("void ")
    return root


def untagged(name: str, demangled: str) -> str:
    """The function's name. For one with an ABI tag, as all of Numba's have, ncu gives the end of the tag."""
    return parse(demangled).name or name if name.endswith("]") and "[abi:" in demangled else name
