"""Brings the pack to ncu: as a folder to copy, installed beside the stock sections, or for one run."""
