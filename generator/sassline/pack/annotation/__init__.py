"""Writes the pack's sections, metrics and findings into a copy of a saved report.

A report is a sequence of protobuf messages ("Report File Format" in ncu's Customization Guide). The schemas declare
only the fields that are read or written, and `make check-tools` compares them with four versions' .proto files. The
sections come from the templates of sections/, and the metrics and findings from host/output.py, as in a live run.
"""
