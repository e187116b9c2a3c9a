"""Machine code: its syntax, its opcodes and the flow of values through it."""
