"""What to change: a record for each kind of advice, the floor, and the verdict that ranks them."""
