"""Reads back what `sassline report --format json` or `sassline.api.analyse` gave, of this or an earlier release."""

import json
import re
from pathlib import Path
from typing import Any

from sassline.errors import UserError
from sassline.inputs import kinds
from sassline.inputs.reader import holds_measurements
from sassline.run.decoding import decode
from sassline.run.packed import PackedLaunch
from sassline.run.results import SCHEMA

_MOST_BYTES = 4 << 30
_START = re.compile(r'\s*(\{\s*["}]|\[\s*[{\]])')


def is_json(path: Path) -> bool:
    """Of a file that may be compressed. A program's own output, ahead of an export, may start like JSON."""
    return bool(_START.match(kinds.as_text(kinds.start_of(path, 256)))) and not holds_measurements(path)


def read_json(path: Path) -> tuple[list[PackedLaunch], list[str]]:
    """The launches, and the problems that the file was saved with."""
    try:
        with kinds.opened(path) as stream:
            text = stream.read(_MOST_BYTES + 1)
        if len(text) > _MOST_BYTES:
            raise UserError(f"it is over the limit of {_MOST_BYTES >> 30} GiB")
        document = json.loads(text, object_hook=_packed, parse_float=_number)
    except (UserError, OSError, ValueError, RecursionError, EOFError, *kinds.BAD_PACKING) as error:
        raise UserError(f"{path}: the JSON is damaged or cut short: {error}") from None
    document = document if isinstance(document, dict) else {"kernels": document}
    if document.get("schema", SCHEMA) != SCHEMA:
        raise UserError(f"{path}: the JSON has schema {document['schema']!r:.40}, not {SCHEMA}: upgrade sassline")
    if "left_out" in document:
        raise UserError(f"{path}: this is a brief answer, which leaves out too much: save the JSON without --brief")
    launches, problems = document.get("kernels"), document.get("problems") or []
    if not (launches and isinstance(launches, list) and all(isinstance(one, PackedLaunch) for one in launches)):
        raise UserError(f"{path}: this JSON holds no launches as `sassline report --format json` writes them")
    if not (isinstance(problems, list) and all(isinstance(problem, str) for problem in problems)):
        raise UserError(f"{path}: the JSON is damaged: `problems` is not a list of texts")
    return launches, [f"{problem} (`{path}` was saved with a problem)" for problem in problems]


def _packed(found: dict[str, Any]) -> object:
    """Each launch as soon as it is parsed, to save memory."""
    is_launch = found.get("name") and "seconds" in found and "launches" not in found
    return PackedLaunch.of(decode(found)) if is_launch else found


def _number(text: str) -> float:
    """Some tools save a count as 256.0."""
    return int(number) if (number := float(text)).is_integer() else number
