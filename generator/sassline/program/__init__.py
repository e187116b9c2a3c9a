"""The whole program: its totals, and advice that spans launches."""
