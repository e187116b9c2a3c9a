"""The analyses. They run in ncu's embedded Python 3.10, so they import only what it has (docs/architecture.md)."""

__version__ = "0.4.0"
