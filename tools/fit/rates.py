"""Writes the integer rates that come from compiling operations.cu for every target, and from timing it on an H100."""

import csv

from sassline_core.hardware.chips import CHIPS, SCHEDULERS, WARP_SIZE, Trait
from sassline_core.hardware.integer_rates import OPERATIONS
from sassline_core.launch.pipelines import ISSUE, REGISTERS
from tools.recorded import FIXTURES, ROOT, WORKLOADS
from tools.toolchain import inspected

TABLE = ROOT / "rules" / "sassline_core" / "hardware" / "integer_rates_found.py"
COMPILED_STEPS, TIMED_STEPS = 64, 192
NOT_IN_THE_TOOLKITS = (107,)


def rate(kernel: str, steps: int, cycles: float) -> float:
    """Results per cycle and SM, from the cycles of one warp's round."""
    return SCHEDULERS * WARP_SIZE * steps / (8 if kernel.startswith("divide") else 1) / cycles


def compiled(cc: int) -> dict[str, float | None]:
    """By the pipes alone: which registers the compiler chose says nothing of the operation."""
    found: dict[str, float | None] = {}
    for name, kernel in inspected(WORKLOADS / "operations.cu", cc).items():
        loop = max(kernel["loops"], key=lambda loop: loop["instructions"])
        cycles = max(cycles for unit, cycles in loop["unit_cycles"].items() if unit != REGISTERS)
        if (
            Trait.SPLIT_ALU in CHIPS[cc].traits and loop["unit_cycles"][ISSUE] == cycles
        ):  # which half of the ALU runs it is not known
            found[name] = None
            continue
        # The loop's own counter costs up to 8%, which must not turn 64 into 59.
        exact = rate(name, COMPILED_STEPS, cycles)
        found[name] = next((2**n for n in range(3, 8) if 0.91 < exact / 2**n <= 1), float(f"{exact:.2g}"))
    return found


def measured() -> dict[str, float]:
    with (FIXTURES / "reports" / "operations.csv").open() as file:
        rows = list(csv.DictReader(file))
    return {row["kernel"]: float(f"{rate(row['kernel'], TIMED_STEPS, float(row['cycles'])):.3g}") for row in rows}


def main() -> None:
    by_chip = {cc: compiled(cc) for cc in CHIPS if cc not in NOT_IN_THE_TOOLKITS}
    timed = measured()
    TABLE.write_text(
        '"""Results per cycle and SM. Written by `make fit-rates`."""\n\n'
        f"COMPILED_FOR = {tuple(by_chip)}\n"
        "COMPILED: dict[str, tuple[float | None, ...]] = {\n"
        + "".join(f'    "{key}": {tuple(found[key] for found in by_chip.values())},\n' for key in OPERATIONS)
        + '}\n"""The most that the pipes allow for the instructions of nvcc 13.0, or of 12.9 for Volta."""\n\n'
        'MEASURED_ON = {90: "H100"}\nMEASURED = {\n'
        + "".join(f'    "{key}": {timed[key]},\n' for key in OPERATIONS)
        + "}\n"
    )


if __name__ == "__main__":
    main()
