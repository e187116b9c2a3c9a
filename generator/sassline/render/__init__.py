"""Draws results: in a terminal, as a page, as a figure, as CSV."""
