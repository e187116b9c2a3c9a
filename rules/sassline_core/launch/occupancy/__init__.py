"""How a launch's blocks fit on the SMs: the calculator, and what the report measured."""
