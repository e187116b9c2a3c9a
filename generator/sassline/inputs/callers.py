"""Where a launch came from: its library, its operator and the user's line. `Caller` is `origin` in the JSON."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from sassline.inputs.operators import Operator, Shape
from sassline_core.base.places import SourceLine
from sassline_core.base.wording import located

PYTORCH, INDUCTOR, TRITON, CUBLAS, CUDNN = "pytorch", "inductor", "triton", "cublas", "cudnn"


class Library(NamedTuple):
    title: str
    kernels: re.Pattern[str]
    """Found in the demangled name."""


# The first that fits holds. CUB, Thrust and CUTLASS are absent: their kernels are built from the user's own code.
LIBRARIES = {
    key: Library(title, re.compile(kernels))
    for key, title, kernels in (
        (INDUCTOR, "torch.compile", r"^triton_(poi|red|per|tem|for|unk|spl)_"),
        ("nccl", "NCCL", r"^(void )?nccl(Dev|Sym\w*)?Kernel"),
        (CUDNN, "cuDNN", r"\bcudnn(::|_generated)|_cudnn\b|^sm\d+_xmma_(fprop|[dw]grad)|implicit_convolve_"),
        (
            CUBLAS,
            "cuBLAS",
            r"^nvjet_|_cublas\b|\bcublas(Lt::|Gemv)|^sm\d+_xmma_gemm|\bcutlass::Kernel2?<cutlass_\d+_\w*gemm"
            r"|^(volta|turing|ampere)_\w*gemm|^cutlass3x_sm\d+_\w*gemm|\bmagma_\w*gemmEx",
        ),
        (
            PYTORCH,
            "PyTorch",
            r"^(void )?(at|at_cuda_detail|pytorch_flash)::|^fmha_cutlass"
            r"|^void <unnamed>::(softmax_warp_|elementwise_kernel_with_index)",
        ),
        ("flash_attention", "FlashAttention", r"\bflash::"),
    )
}
_BY_OPERATOR = ((CUDNN, re.compile(r"cudnn|convolution_backward")), (CUBLAS, re.compile(r"::(add|badd)?b?m[mv]$")))

_INSTALLED = re.compile(r"/(site|dist)-packages/")
_FRAMEWORK = re.compile(
    r"/torch/(nn|optim|autograd|amp|cuda|fx|distributed|_\w+)[/.]|/triton/(runtime|backends|compiler)/"
    r"|-packages/(torch|triton)/|/(lib(64)?/python3\.\d+t?|Lib)/(?!(site|dist)-)|^<(?!stdin>|ipython)"
    r"|/c[a-z2-7]{51}\.py$|/sitecustomize\.py$"
)
"""PyTorch, Triton and Python themselves, wherever they are installed, and the files that torch.compile writes."""
_TRITON_LAUNCHER = re.compile(r"/triton/(runtime|backends|compiler)/")
_AUTOGRAD = re.compile(r"/torch/autograd/(graph|__init__)\.py$")
_REPLAY = "/torch/cuda/graphs.py"
_AUTOTUNERS = (("/triton/runtime/autotuner.py", "_bench"), ("/_inductor/runtime/benchmarking.py", "benchmark_gpu"))

# Inductor joins the names of the operators with underscores, which some of those names contain.
_FUSED = re.compile(r"triton_[a-z]{3}_fused_(\w+?)_\d+(d\w*)?")
_FUSED_OPERATOR = re.compile(
    r"(?:^|_)(_?(?:(?:native|to|log(?=_softmax)|unsafe|prepare|masked|index(?=_put|_select)|(?:slice|select)(?=_scatter)|scalar|constant|logical|bitwise"
    r"|batch|layer|group|rms|fused|nll|max(?=_pool)|avg|adaptive|leaky|var(?=_mean)|scaled|dot|product|foreach|convert"
    r"|element|linalg|vector|upsample|split(?=_with)|with|low|memory|cudnn|flash|efficient|lift|new)_)*[a-z\d]+"
    r"(?:_(?:(?:dense_)?backward|forward|data|like|online|nd|legit|no_training|functional|with_indices|(?<=clamp_)m..))*)"
)


class Frame(NamedTuple):
    file: str
    line: int
    function: str


class Caller(NamedTuple):
    library: str | None = None
    op: str | None = None
    shapes: tuple[Shape, ...] | None = None
    source: SourceLine | None = None
    via: SourceLine | None = None
    called_as: str | None = None
    backward: bool | None = None
    fused: tuple[str, ...] | None = None
    from_graph: bool | None = None
    autotuning: bool | None = None

    @property
    def label(self) -> str | None:
        """Its operator, or those that were fused."""
        return f"compiled({', '.join(self.fused)})" if self.fused else self.op

    @property
    def owner(self) -> str | None:
        """The library that has the kernel's source, by name. None where that may be the user."""
        return LIBRARIES[self.library].title if self.library in LIBRARIES else None


def place(source: SourceLine | None, via: SourceLine | None) -> str:
    """`train.py:21 > modeling_gpt2.py:697`."""
    return " > ".join(located(*line) for line in (source, via) if line)


def callers(launches: Iterable[tuple[str, Sequence[Operator], Sequence[Frame]]]) -> list[Caller]:
    """For each launch of one process, from its demangled name, operators and Python stack.

    A backward launch has no stack, and takes the lines of the call that recorded its node.
    """
    found, forward, of_node = [], dict[int, Caller](), dict[int | None, Caller]()
    for name, called, stack in launches:
        caller = _caller(name, called, stack)
        # The engine's range also holds the sums and casts of a node's results, which have no `seq`.
        node = next((operator.id for operator in called if operator.is_backward), None)
        found.append((caller, node))
        for seq in (operator.seq for operator in called if operator.seq is not None):
            if not caller.backward:
                forward[seq] = caller  # an operator that records no node shows the number of the next that does
            elif node and seq in forward:
                of_node.setdefault(node, forward[seq])
    return [
        caller._replace(source=lead.source, via=lead.via)
        if not caller.source and (lead := of_node.get(node))
        else caller
        for caller, node in found
    ]


def _caller(demangled_name: str, called: Sequence[Operator], stack: Sequence[Frame]) -> Caller:
    """`called` has the outermost operator first, and `stack` the innermost frame."""
    found = Caller(_library(demangled_name, called[-1].name if called else "", stack))
    if fused := _FUSED.fullmatch(demangled_name):
        found = found._replace(fused=tuple(_FUSED_OPERATOR.findall(fused[1])))
    if called:
        last, backward = called[-1], any(operator.is_backward for operator in called)
        shapes = tuple(argument.shape for argument in last.arguments) or None
        found = found._replace(op=last.title, shapes=shapes, called_as=called[0].title, backward=backward)
    if not stack:
        return found
    # The line that calls `backward()` says nothing about one of its launches.
    frames = list(takewhile(lambda frame: not (found.backward and _AUTOGRAD.search(_path(frame))), stack))
    own = next((at for at, frame in enumerate(frames) if _is_own(frame)), len(frames))
    via = next((frame for frame in frames[:own] if not _FRAMEWORK.search(_path(frame))), None)
    return found._replace(
        source=SourceLine(*frames[own][:2]) if own < len(frames) else None,
        via=via and SourceLine(*via[:2]),
        from_graph=any(_path(frame).endswith(_REPLAY) for frame in stack),
        autotuning=any(
            _path(frame).endswith(file) for frame in stack for file, name in _AUTOTUNERS if name == frame[2]
        ),
    )


def _library(demangled_name: str, op: str, stack: Sequence[Frame]) -> str | None:
    named = _named_library(demangled_name)
    if named is None and stack and _TRITON_LAUNCHER.search(_path(stack[0])):
        return TRITON
    if op.startswith("aten::") and named in (None, CUBLAS):  # cuDNN runs some convolutions on cuBLAS's kernels
        return next((key for key, pattern in _BY_OPERATOR if pattern.search(op)), named or PYTORCH)
    return named


@lru_cache(maxsize=1 << 12)
def _named_library(demangled_name: str) -> str | None:
    return next((key for key, library in LIBRARIES.items() if library.kernels.search(demangled_name)), None)


@lru_cache(maxsize=1 << 12)
def _is_own(frame: Frame) -> bool:
    return not (_INSTALLED.search(_path(frame)) or _FRAMEWORK.search(_path(frame)))


def _path(frame: Frame) -> str:
    return frame.file.replace("\\", "/")
