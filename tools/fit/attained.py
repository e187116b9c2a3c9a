"""Writes the shares of the peaks that PyTorch's libraries attain, from the fixed sides of the development cases."""

import math

from sassline.program.advice import attained
from sassline.program.application import application
from tools.recorded import ROOT
from tools.score.pytorch import side

TABLE = ROOT / "generator" / "sassline" / "program" / "advice" / "attained.py"
# Each depends only on those before it. A convolution in TF32 is left out, since it gains conversions too.
SHARES = {
    "DRAM": ("of DRAM's peak, by a fused kernel", ("norm", "gated", "mish_training", "adam")),
    "BATCH_NORM": ("of DRAM's peak, in NHWC", ("convolution_training",)),
    "GEMM": ("of the tensor peak", ("odd_training", "odd_inner", "small_float32")),
    "ATTENTION": ("of the tensor peak", ("attention_training",)),
    "FP32_ATTENTION": ("of the TF32 peak: it keeps FP32's precision by three MMAs for one", ("attention_float32",)),
}


def error(case: str) -> float:
    """Of the time that the first change leaves, as a factor either way."""
    before, after = (application(side("development", case, which)) for which in ("before", "after"))
    saved = sum(change.saves_seconds or 0 for change in before.changes[:1])
    return abs(math.log(((before.seconds or 0) - saved) / (after.seconds or 0)))


def fitted(name: str) -> float:
    """In whole percent. It stays set, for the shares that depend on it."""
    errors = {}
    for pct in range(1, 101):
        setattr(attained, name, pct / 100)
        errors[pct / 100] = sum(map(error, SHARES[name][1]))
    setattr(attained, name, best := min(errors, key=errors.__getitem__))
    return best


def table() -> str:
    rows = "".join(f"{name} = {fitted(name)}  # {meaning}\n" for name, (meaning, _) in SHARES.items())
    return f'"""What PyTorch\'s libraries attain on an H100. Written by `make fit-attained`."""\n\n{rows}'


if __name__ == "__main__":
    TABLE.write_text(table())
