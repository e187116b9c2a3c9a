"""Compresses a report without the text of other people's source files, which `--import-source yes` takes in.

The files' names stay, as in a report that imported nothing, and so does the line information, which is in the binaries.
"""

import lzma
import sys
from pathlib import Path

from sassline.inputs import framing, schema

_OURS = {path.name for path in (Path(__file__).parents[2] / "fixtures" / "workloads").rglob("*")}

_message_class = schema.declared(
    {
        "Result": {"Source": (15, "Source")},
        "Source": {"SourceFiles": (8, "Files")},
        "Files": {"Files": (1, ["File"])},
        "File": {"FileName": (1, "string"), "Content": (2, "bytes")},
    },
    {},
)
_CARRIERS = {schema.SOURCE: "Source", schema.KERNEL: "Result"}


def _stripped(entry: framing.Entry) -> framing.Entry:
    if entry.kind not in _CARRIERS:
        return entry
    message = _message_class(_CARRIERS[entry.kind]).FromString(entry.message)
    files = (message.Source if entry.kind == schema.KERNEL else message).SourceFiles.Files
    foreign = [file for file in files if file.Content and Path(file.FileName).name not in _OURS]
    for file in foreign:
        file.ClearField("Content")
    return entry._replace(message=message.SerializeToString()) if foreign else entry


def main(source: str, target: str) -> None:
    with Path(source).open("rb") as report, lzma.open(target, "wb", preset=9 | lzma.PRESET_EXTREME) as copy:
        copy.write(framing.read_header(report))
        for header, entries in framing.read_blocks(report):
            copy.write(framing.framed_block(header, map(_stripped, entries)))


if __name__ == "__main__":
    main(*sys.argv[1:])
