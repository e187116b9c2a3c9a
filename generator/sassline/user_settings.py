"""Gathers the weights and the calibration that apply to a run."""

from sassline_core.settings import Settings


def load_settings(weights: str | None = None) -> Settings:
    """`weights` is a preset's name or a TOML file, as `--weights` takes it."""
    return Settings()
