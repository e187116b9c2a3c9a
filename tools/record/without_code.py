"""Copies a report without its binaries, which may be other people's. `--import-sass no` would lose the opcodes too."""

import sys
from pathlib import Path

from sassline.inputs import framing, schema

_message_class = schema.declared(
    {
        "Result": {"Source": (15, "Source"), "Sections": (17, ["bytes"]), "RuleResults": (19, ["bytes"])},
        "Source": {"Reference": (1, "uint64")},
    },
    {},
)


def _bare(entry: framing.Entry) -> framing.Entry:
    result = _message_class("Result").FromString(entry.message)
    result.Source.DiscardUnknownFields()
    result.ClearField("Sections")
    result.ClearField("RuleResults")
    return entry._replace(message=result.SerializeToString())


def main(source: str, target: str) -> None:
    with Path(source).open("rb") as report, Path(target).open("wb") as copy:
        copy.write(framing.read_header(report))
        for header, entries in framing.read_blocks(report):
            copy.write(framing.framed_block(header, [_bare(one) for one in entries if one.kind == schema.KERNEL]))


if __name__ == "__main__":
    main(*sys.argv[1:])
