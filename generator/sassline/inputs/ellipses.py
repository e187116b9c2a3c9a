"""Cuts a long name short with ellipses, and finds the names that such a cut could stand for."""

import re
import sys
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

ELLIPSIS = "…"
_LEAST_START = 6
_WORD = re.compile(r"[^\W_]+")
_FEW = 50
_LONGEST_KEY = 24


def cuts(name: str, most: int) -> Iterator[str]:
    """The start of a long name: with its template arguments, alone, and with each later word in turn."""

    def start(room: int) -> str:
        whole_words = re.match(r".*[^_, <](?=[_,<])", name[: room + 1])
        return (whole_words[0] if whole_words and 2 * len(whole_words[0]) > room else name[:room]) + ELLIPSIS

    function, bracket, arguments = name.partition("<")
    if bracket and len(function) > (room := most - 2 - len(arguments)) >= _LEAST_START:
        yield start(room) + bracket + arguments
    yield start(most - 1)
    for word in re.finditer(r"[^_, ]+", name):
        end = word[0] + ELLIPSIS * (word.end() < len(name))
        if word.end() >= most // 2 >= len(end) and len(head := start(most - 1 - len(end))) <= word.start():
            yield head + end


def fits(cut: str, name: str) -> bool:
    if ELLIPSIS not in cut:
        return cut == name
    head, *middle, tail = cut.split(ELLIPSIS)
    if not (name.startswith(head) and name[len(head) :].endswith(tail)):
        return False
    rest = name[len(head) : len(name) - len(tail)]
    for word in filter(None, middle):
        _, found, rest = rest.partition(word)
        if not found:
            return False
    return True


class Index:
    """Finds the names that a cut fits, without trying every name."""

    def __init__(self, names: Iterable[str]) -> None:
        self._names = sorted(names)
        self._containing: dict[str, list[str]] = {}

    def fitting(self, cut: str) -> Iterator[str]:
        alike = _starting(self._names, cut.partition(ELLIPSIS)[0])
        candidates: Iterable[str] = map(self._names.__getitem__, alike)
        if len(alike) > _FEW:
            rarest = min(map(self._with, _WORD.findall(cut)), key=len, default=self._names)
            candidates = rarest if len(rarest) < len(alike) else candidates
        return (name for name in candidates if fits(cut, name))

    def _with(self, word: str) -> list[str]:
        if word not in self._containing:
            endings, names = self._by_ending
            places = _starting(endings, word[:_LONGEST_KEY])
            self._containing[word] = [name for at in places for name in names[endings[at]]]
        return self._containing[word]

    @cached_property
    def _by_ending(self) -> tuple[list[str], dict[str, list[str]]]:
        """Every ending of every word, sorted, and the names that have it. What is in a word starts an ending."""
        by_word, by_ending = defaultdict[str, list[str]](list), defaultdict[str, list[str]](list)
        for name in self._names:
            for word in set(_WORD.findall(name)):
                by_word[word].append(name)
        for word, names in by_word.items():
            for start in range(len(word)):
                by_ending[word[start : start + _LONGEST_KEY]] += names
        return sorted(by_ending), by_ending


def _starting(texts: list[str], start: str) -> range:
    return range(bisect_left(texts, start), bisect_left(texts, start + chr(sys.maxunicode)))
