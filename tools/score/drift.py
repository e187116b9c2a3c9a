"""Lists the JSON fields that differ between two runs of `sassline report`: the guard for a change of structure.

    sassline report fixtures/reports/*.ncu-rep.xz -o before.json    # and after.json, after the change
    make score-drift ARGS='before.json after.json'

Added fields are no difference.
"""

import json
import math
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def differences(before: Any, after: Any, path: str = "") -> Iterator[tuple[str, Any, Any]]:
    if isinstance(before, dict) and isinstance(after, dict):
        for key, value in before.items():
            yield from differences(value, after.get(key, "(gone)"), f"{path}.{'N' if key.isdigit() else key}")
    elif isinstance(before, list) and isinstance(after, list) and len(before) == len(after):
        for old, new in zip(before, after, strict=True):
            yield from differences(old, new, f"{path}[]")
    elif before != after and not (type(before) is type(after) is float and math.isclose(before, after)):
        yield path, before, after


def main() -> int:
    before, after = (json.loads(Path(name).read_text())["kernels"] for name in sys.argv[1:3])
    by_place = {(launch["file"], launch["index"]): launch for launch in after}
    changed: dict[str, dict[tuple[str, int], tuple[object, object]]] = defaultdict(dict)
    for launch in before:
        place = launch["file"], launch["index"]
        for path, old, new in differences(launch, by_place.get(place, "(gone)")):
            changed[path][place] = old, new
    for path, places in sorted(changed.items()):
        (file, index), (old, new) = next(iter(places.items()))
        print(f"{path}: {len(places)} launches, such as {Path(file).name} {index}: {old!s:.70} -> {new!s:.70}")
    print(f"{len({place for places in changed.values() for place in places})} of {len(before)} launches differ")
    return int(bool(changed))


if __name__ == "__main__":
    sys.exit(main())
