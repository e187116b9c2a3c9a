"""Where an integer kernel is on a roofline."""
