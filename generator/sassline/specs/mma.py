"""What the Tensor Cores section draws."""

from sassline.specs.model import Section
from sassline_core.mma import ANALYSIS

SECTION = Section(
    ANALYSIS, description="Whether the tensor cores ran, and on which types.", order=15, header=(), pages=()
)
