"""Answers that need no report: metric names, GPU models and what-if occupancy."""
