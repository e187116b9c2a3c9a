"""The fields of a report that sassline reads. Protobuf carries all others through unchanged.

Numbers and types are those of the .proto files in ncu's extras/FileFormat, which a test compares them with.
"""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

Fields = dict[str, tuple[int, str | list[str]]]
"""Each field's number and type. A type in a list is repeated."""

SOURCE, GRAPH_SHAPE, OTHER = "source", "graph shape", "other"
KERNEL, RANGE, COMMAND_LIST, GRAPH = "kernel", "range", "command list", "graph"

# A block's entries come in this order, and these fields of its header count them.
COUNTS = {
    SOURCE: "NumSources",
    GRAPH_SHAPE: "NumGraphs",
    KERNEL: "NumResults",
    RANGE: "NumRangeResults",
    COMMAND_LIST: "NumCmdlistResults",
    GRAPH: "NumGraphResults",
}

# The message of each kind of result, with the numbers of its metrics, sections, rule results and NVTX state.
RESULTS = {
    KERNEL: ("ProfileResult", 13, 17, 19, 21),
    RANGE: ("RangeResult", 4, 7, 20, 10),
    COMMAND_LIST: ("CmdlistResult", 4, 7, 21, 10),
    GRAPH: ("GraphResult", 4, 7, 22, 10),
}
_OWN_FIELDS: dict[str, Fields] = {
    KERNEL: {
        "KernelMangledName": (5, "string"),
        "KernelFunctionName": (6, "string"),
        "KernelDemangledName": (7, "string"),
        "GridSize": (10, "Sizes"),
        "BlockSize": (11, "Sizes"),
        "Source": (15, "SourceData"),
        "CpuStack": (28, "CallStack"),
        "PythonStack": (32, "CallStack"),
    },
    RANGE: {"References": (15, ["uint64"])},
    COMMAND_LIST: {"References": (17, ["uint64"])},
    GRAPH: {"References": (17, ["uint64"])},
}

CONTAINER: dict[str, Fields] = {
    "FileHeader": {"Version": (1, "uint32")},
    "BlockHeader": {
        "NumSources": (1, "uint32"),
        "NumResults": (2, "uint32"),
        "SessionDetails": (3, "Session"),
        "StringTable": (4, "Names"),
        "PayloadSize": (5, "uint32"),
        "Process": (6, "ProcessInfo"),
        "NumRangeResults": (7, "uint32"),
        "NumCmdlistResults": (8, "uint32"),
        "NumGraphResults": (9, "uint32"),
        "NumGraphs": (10, "uint32"),
    },
    "Session": {"VersionInfo": (8, ["Version"])},
    "Version": {"Provider": (1, "string"), "Version": (2, "string")},
    "Names": {"Strings": (1, ["string"])},
    "ProcessInfo": {"ProcessID": (1, "uint32")},
    "SourceData": {"Reference": (1, "uint64"), "Binary": (4, "bytes")},
    **{
        name: {
            "ThreadID": (1, "uint32"),
            "MetricResults": (metrics, ["Metric"]),
            "Sections": (sections, ["Section"]),
            "RuleResults": (rules, ["RuleResult"]),
            "Nvtx": (nvtx, "Nvtx"),
            **_OWN_FIELDS[kind],
        }
        for kind, (name, metrics, sections, rules, nvtx) in RESULTS.items()
    },
    "Sizes": {"X": (1, "uint64"), "Y": (2, "uint64"), "Z": (3, "uint64")},
    "CallStack": {"Frames": (1, ["Frame"])},
    "Frame": {"FileName": (3, "string"), "FuncName": (4, "string"), "Line": (5, "uint32")},
    "Nvtx": {
        "Domains": (1, ["Domain"]),
        "Threads": (2, ["ThreadStacks"]),
        "StartEndDomains": (3, ["Spans"]),
        "DefaultDomain": (4, "uint64"),
        "PushPopRangeScope": (5, "Scope"),
    },
    "Domain": {"Id": (1, "uint64"), "Name": (2, "string")},
    "ThreadStacks": {"TID": (1, "uint32"), "PushPopDomains": (2, ["Stack"])},
    "Stack": {"Id": (1, "uint64"), "Stack": (3, ["Pushed"])},
    "Spans": {"Id": (1, "uint64"), "Ranges": (3, ["Span"])},
    "Pushed": {"Name": (1, "string")},
    "Span": {"Name": (2, "string")},
}
CONTAINER_ENUMS = {"Scope": {"Thread": 0, "Process": 1}}

METRICS: dict[str, Fields] = {
    "Metric": {"NameId": (1, "uint32"), "MetricValue": (2, "Value"), "MetricValueList": (3, ["Instance"])},
    "Instance": {"CorrelationId": (1, "Value"), "ElementValue": (2, "Value")},
    "Value": {
        "StringValue": (1, "string"),
        "FloatValue": (2, "float"),
        "DoubleValue": (3, "double"),
        "Uint32Value": (4, "uint32"),
        "Uint64Value": (5, "uint64"),
    },
}


def declared(messages: Mapping[str, Fields], enums: Mapping[str, Mapping[str, int]]) -> Callable[[str], Any]:
    """Gives each message's class by its name. A field of an undeclared message stays bytes, which is quick."""

    @cache
    def pool() -> descriptor_pool.DescriptorPool:
        file = descriptor_pb2.FileDescriptorProto(name="report.proto")
        for name, members in enums.items():
            file.enum_type.add(name=name, value=[{"name": member, "number": n} for member, n in members.items()])
        for name, fields in messages.items():
            file.message_type.add(name=name, field=[described(field, *how) for field, how in fields.items()])
        result = descriptor_pool.DescriptorPool()
        result.Add(file)
        return result

    def described(name: str, number: int, kind: str | list[str]) -> dict[str, Any]:
        kind, label = (kind[0], "LABEL_REPEATED") if isinstance(kind, list) else (kind, "LABEL_OPTIONAL")
        field = {"name": name, "number": number, "label": label}
        if kind in messages or kind in enums:
            return {**field, "type": "TYPE_ENUM" if kind in enums else "TYPE_MESSAGE", "type_name": f".{kind}"}
        return {**field, "type": f"TYPE_{kind.upper()}" if kind.islower() else "TYPE_BYTES"}

    return cache(lambda name: message_factory.GetMessageClass(pool().FindMessageTypeByName(name)))


message_class = declared(CONTAINER, CONTAINER_ENUMS)
with_metrics = declared(CONTAINER | METRICS, CONTAINER_ENUMS)


def text(value: str | bytes) -> str:
    """A string field. Protobuf gives bytes for one that is not UTF-8, and ncu leaves a wide string its terminator."""
    return (value if isinstance(value, str) else value.decode(errors="replace")).rstrip("\0")
