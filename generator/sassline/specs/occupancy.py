"""What the Occupancy Breakdown section draws."""

from sassline.specs.model import Section
from sassline_core.occupancy import ANALYSIS

SECTION = Section(ANALYSIS, description="Why achieved occupancy is below 100%.", order=14, header=(), pages=())
