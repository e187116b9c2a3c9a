"""What the Integer Roofline section draws."""

from sassline.specs.model import Section
from sassline_core.integer import ANALYSIS

SECTION = Section(ANALYSIS, description="Where an integer kernel is on a roofline.", order=13, header=(), pages=())
