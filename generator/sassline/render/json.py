"""The JSON of `sassline report`, written a launch at a time."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent

from sassline.program.application import application
from sassline.run.results import SCHEMA, LaunchResult, plain, record
from sassline.run.summary import summarise


def document(kernels: Sequence[LaunchResult], problems: Sequence[str], summary: bool) -> Iterator[str]:
    rest = {"application": application(kernels), "problems": problems}
    if summary:
        rest["summary"] = summarise(kernels)
    yield f'{{\n "schema": {SCHEMA},\n "kernels": ['
    for position, kernel in enumerate(kernels):
        yield ("," if position else "") + "\n" + indent(_dumped(record(kernel)), "  ")
    yield "\n ]," + _dumped(plain(rest)).removeprefix("{") + "\n"


def _dumped(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False)
