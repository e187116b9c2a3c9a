"""Ops against their roofs."""
