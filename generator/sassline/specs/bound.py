"""What the Bound section draws."""

from sassline.specs.model import Section
from sassline_core.bound import ANALYSIS

SECTION = Section(
    ANALYSIS, description="What bounds a kernel, and how few SMs it needs.", order=16, header=(), pages=()
)
