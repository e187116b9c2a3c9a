"""The JSON of `sassline report`, written a launch at a time."""

import json
from collections.abc import Iterator, Sequence
from textwrap import indent

from sassline.program.application import application
from sassline.run.results import SCHEMA, LaunchResult, plain, record
from sassline.run.summary import summarise


def document(launches: Sequence[LaunchResult], problems: Sequence[str], summary: bool) -> Iterator[str]:
    rest = {"application": application(launches), "problems": problems}
    if summary:
        rest["summary"] = summarise(launches)
    yield f'{{\n "schema": {SCHEMA},\n "kernels": ['
    for position, launch in enumerate(launches):
        yield ("," if position else "") + "\n" + indent(_dumped(record(launch)), "  ")
    yield "\n ]," + _dumped(plain(rest)).removeprefix("{") + "\n"


def _dumped(value: object) -> str:
    return json.dumps(value, indent=1, allow_nan=False)
