"""Kernels that share a GPU."""
