"""Reads a command line of ncu as ncu does: with its abbreviations, response files and config file."""

import configparser
import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sassline.errors import UserError
from sassline.ncu.option_names import REPEATABLE, SHORT, SWITCHES, in_full, meanings

_CONFIG = "config.ncu-cfg"

Option = tuple[str, str | None]
"""A long name, and its value if it takes one."""


class Command(NamedTuple):
    options: list[Option]
    program: list[str]
    """With its arguments."""
    configured: list[Option]
    """What ncu's config file adds to `options`."""
    config: Path | None

    @property
    def given(self) -> dict[str, str]:
        return {name: value or "" for name, value in (*self.configured, *self.options)}


def read(words: Sequence[str]) -> Command:
    options, program = split(words)
    typed = dict(options)
    config = _config_file(typed)
    configured = _configured(config, typed.get("--mode") or "launch-and-attach") if config else ()
    added = [(name, value) for name, value in configured if name in REPEATABLE or name not in typed]
    return Command(options, program, added, config)


def split(words: Sequence[str]) -> tuple[list[Option], list[str]]:
    """The options, and the program with its arguments. The `--` between them is optional."""
    options, rest = list[Option](), list(words)
    while rest and rest[0] != "--" and rest[0].startswith(("-", "@")):
        word = rest.pop(0)
        if word.startswith("@"):
            rest[:0] = _response_file(word[1:])
        elif word.startswith("--"):
            name, equals, value = word.partition("=")
            options.append((in_full(name), value if equals else _next_value(name, rest)))
        elif SHORT.get(word[:2]) in SWITCHES:  # others may follow it, as in -fo
            options.append((SHORT[word[:2]], None))
            rest[:0] = [f"-{word[2:]}"] if word[2:] else []
        else:
            options.append((in_full(word[:2]), word[2:] or _next_value(word, rest)))
    return options, rest[1:] if rest[:1] == ["--"] else rest


def as_words(options: Iterable[Option]) -> list[str]:
    return [word for option in options for word in option if word is not None]


def is_on(value: str) -> bool:
    return value.lower() not in ("no", "off", "0", "false")


def _next_value(name: str, rest: list[str]) -> str | None:
    """Takes it from `rest`. An unknown option has a value, unless it starts with `--no-` or another option follows."""
    known, following = meanings(name), next(iter(rest), "--")
    if SWITCHES.issuperset(known) if known else following.startswith("-") or name.startswith("--no-"):
        return None
    if following == "--":
        raise UserError(f"{name} needs a value")
    return rest.pop(0)


def _response_file(path: str) -> list[str]:
    """ncu splits it at white space, and knows no quotes."""
    try:
        words = os.fsdecode(Path(path).read_bytes()).split()
    except OSError as error:
        raise UserError(f"cannot read the response file {path}: {error.strerror}") from None
    if any(word.startswith("@") for word in words):
        raise UserError(f"the response file {path} names another, which ncu does not allow")
    return words


def _config_file(typed: dict[str, str | None]) -> Path | None:
    if not is_on(typed.get("--config-file") or "on"):
        return None
    if named := typed.get("--config-file-path"):
        if not os.path.isfile(named):
            raise UserError(f"--config-file-path {named}: there is no such file")
        return Path(named)
    settings = os.path.expandvars("%APPDATA%" if os.name == "nt" else "$HOME/.config")
    return next(filter(os.path.isfile, (Path(_CONFIG), Path(settings, "NVIDIA Corporation", _CONFIG))), None)


def _configured(path: Path, mode: str) -> Iterator[Option]:
    parser = configparser.RawConfigParser(allow_no_value=True, delimiters="=")
    vars(parser).update(optionxform=str)
    try:
        # To ncu, an indented line continues nothing.
        parser.read_file(map(str.strip, os.fsdecode(path.read_bytes()).splitlines()))
    except (OSError, configparser.Error):  # ncu too goes on without it
        return
    for modes in parser.sections():
        if mode in map(str.strip, modes.lower().split(",")):
            for typed, value in parser.items(modes):
                if (name := in_full(typed)) in REPEATABLE:
                    yield from ((name, one.strip()) for one in (value or "").split(","))
                elif name.startswith("--") and (meanings(name) or value):
                    yield name, None if name in SWITCHES else value
