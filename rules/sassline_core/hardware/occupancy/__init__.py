"""How blocks fit on an SM, and the names under which occupancy is lost."""
