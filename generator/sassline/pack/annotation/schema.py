"""The messages that `annotate` writes, beyond those of `inputs.schema`."""

from sassline.inputs.schema import CONTAINER, CONTAINER_ENUMS, METRICS, Fields, declared

ENUMS = {
    "Level": {"Ok": 1, "Warning": 2, "Optimization": 4},
    "SpeedupKind": {"Global": 2},
    "CellKind": {"String": 3},
    "MarkerKind": {"SASS": 0, "Source": 1},
    "ColourKind": {"ChartColorTypeArgb": 1},
}

_FINDINGS: dict[str, Fields] = {
    "RuleResult": {
        "Identifier": (1, "string"),
        "DisplayName": (2, "string"),
        "Body": (3, "RuleBody"),
        "SectionIdentifier": (4, "string"),
        "SourceMarkers": (5, ["Marker"]),
    },
    "RuleBody": {"Items": (1, ["Finding"])},
    "Finding": {"Message": (1, "Message"), "Speedup": (10, "Speedup"), "RuleTables": (12, ["Table"])},
    "Message": {"Message": (1, "string"), "Type": (2, "Level"), "Id": (3, "int32"), "Name": (4, "string")},
    "Speedup": {"SpeedupType": (1, "SpeedupKind"), "Value": (2, "double")},
    "Table": {"Config": (1, "TableTitle"), "Columns": (2, ["Column"])},
    "TableTitle": {"Title": (1, "string")},
    "Column": {"Name": (1, "string"), "Type": (2, "CellKind"), "Size": (3, "uint64"), "StringData": (4, ["string"])},
    "Marker": {
        "Kind": (1, "MarkerKind"),
        "LineNumber": (2, "uint32"),
        "Address": (3, "uint64"),
        "Tooltip": (4, "string"),
        "Type": (5, "Level"),
        "FileName": (6, "string"),
    },
}

# Everything that the templates emit, but for the list of counters to collect.
_SECTION: dict[str, Fields] = {
    "Section": {
        "Identifier": (1, "string"),
        "DisplayName": (2, "string"),
        "Order": (3, "uint32"),
        "Header": (4, "Header"),
        "Body": (5, ["Page"]),
        "Description": (7, "string"),
        "Sets": (8, ["Set"]),
        "Extends": (9, "string"),
        "SourceMetrics": (13, "Columns"),
    },
    "Set": {"Identifier": (1, "string")},
    "Header": {"Metrics": (2, ["Shown"])},
    "Columns": {"Metrics": (1, ["Shown"])},
    "Shown": {
        "Name": (1, "string"),
        "Label": (2, "string"),
        "ShowInstances": (4, "bool"),
        "DisplayProperties": (8, "Display"),
    },
    "Display": {"SourceView": (2, "SourceView")},
    "SourceView": {"DefaultVisible": (1, "bool")},
    "Page": {"Items": (1, ["Chart"]), "DisplayName": (2, "string"), "SetDefault": (3, "bool")},
    "Chart": {"Table": (1, "Legend"), "BarChart": (2, "Bars"), "RooflineChart": (6, "Roofline")},
    "Legend": {"Label": (1, "string"), "Columns": (3, "uint32")},
    "Bars": {
        "Label": (1, "string"),
        "CategoryAxis": (3, "Axis"),
        "ValueAxis": (4, "ValueAxis"),
        "Metrics": (5, ["Shown"]),
    },
    "Axis": {"Label": (1, "string")},
    "ValueAxis": {"Label": (1, "string"), "Range": (2, "Range")},
    "Range": {"Min": (1, "int64"), "Max": (2, "int64")},
    "Roofline": {
        "Label": (1, "string"),
        "AxisIntensity": (2, "Axis"),
        "AxisWork": (3, "Axis"),
        "Rooflines": (4, ["Roof"]),
        "AchievedValues": (5, ["Point"]),
        "Options": (8, "Shape"),
    },
    "Shape": {"AspectRatio": (1, "string")},
    "Roof": {"PeakWork": (1, "Rate"), "PeakTraffic": (2, "Rate"), "Options": (3, "Style")},
    "Point": {"AchievedWork": (1, "Rate"), "AchievedTraffic": (2, "Rate"), "Options": (3, "Style")},
    "Rate": {"ValueCyclesPerSecondExpression": (3, "PerCycle")},
    "PerCycle": {"ValuePerCycleMetrics": (1, ["Shown"]), "CyclesPerSecondMetric": (2, "Shown")},
    "Style": {"Label": (1, "string"), "Color": (2, "Colour")},
    "Colour": {"ColorType": (1, "ColourKind"), "ColorValue": (2, "uint32")},
}

message_class = declared(CONTAINER | METRICS | _FINDINGS | _SECTION, CONTAINER_ENUMS | ENUMS)
