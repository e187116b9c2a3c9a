"""Runs at the start of each Python under `sassline profile`, and prepares PyTorch and Triton if they are imported.

It opens an NVTX range around each operator, and one that ncu excludes around whatever must not be profiled. Any
Python may load it, ncu's own bare one too, so it imports little and quotes its annotations.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

LEFT_OUT = "sassline: left out"
FIRST_RANK_ONLY = "SASSLINE_FIRST_RANK_ONLY"
NCCL = "NCCL's kernels are not profiled: each waits for its peers, and would hang in a replay"

_said: "set[str]" = set()


def _is_profiled() -> bool:
    return FIRST_RANK_ONLY not in os.environ or os.environ.get("LOCAL_RANK", "0") == "0"


def _say(line: str) -> None:
    if line not in _said and _is_profiled():
        _said.add(line)
        print(f"sassline: {line}", file=sys.stderr, flush=True)


def _wrap(owner: "Any", name: str, before: "Callable[[], Any]", after: "Callable[[Any], Any]" = id) -> None:
    """`after` gets what `before` returned. Whatever this version of the library lacks is skipped."""
    import functools

    function = vars(owner).get(name) if owner else None
    if not function:
        return

    @functools.wraps(function)
    def wrapped(*arguments: "Any", **keywords: "Any") -> "Any":
        state = before()
        try:
            return function(*arguments, **keywords)
        finally:
            after(state)

    setattr(owner, name, wrapped)


class _Operators:
    """PyTorch's `emit_nvtx`. A thread can have only one profiler, so it gives way to the program's own."""

    def __init__(self, torch: "Any") -> None:
        import threading

        self._torch, self._thread, self._this_thread = torch, threading.get_ident(), threading.get_ident
        self._is_on = False
        profiler = torch.autograd.profiler
        self._enable, self._disable = profiler._enable_profiler, profiler._disable_profiler
        # emit_nvtx alone knows this version's arguments. It would also start CUDA, which is the program's to do.
        synchronize, torch.cuda.synchronize = torch.cuda.synchronize, lambda: None
        profiler._enable_profiler = self._remember
        try:
            profiler.emit_nvtx(record_shapes=True).__enter__()
        finally:
            torch.cuda.synchronize, profiler._enable_profiler = synchronize, self._enable
            getattr(profiler, "_run_on_profiler_stop", int)()

    def _remember(self, *arguments: "Any") -> None:
        self._arguments = arguments

    def start(self, _: object = None) -> None:
        if not self._is_on and self._thread == self._this_thread():
            self._enable(*self._arguments)
            self._is_on = True

    def stop(self) -> None:
        if self._is_on and self._thread == self._this_thread():
            self._disable()
            self._is_on = False


def _prepare_torch(torch: "Any") -> None:
    import atexit

    if not torch.version.cuda:
        return
    if not _is_profiled():
        torch.cuda.nvtx.range_start(LEFT_OUT)
        return
    if FIRST_RANK_ONLY in os.environ and os.environ.get("LOCAL_WORLD_SIZE", "1") != "1":
        _say("only local rank 0 is profiled, since ranks that wait for ncu and for each other can hang")
    if "WORLD_SIZE" in os.environ:
        _say(NCCL)
    operators, profiler = _Operators(torch), torch.autograd.profiler
    operators.start()
    atexit.register(operators.stop)
    _wrap(profiler, "_prepare_profiler", operators.stop)
    _wrap(profiler, "_enable_profiler", operators.stop)
    _wrap(profiler, "_disable_profiler", int, operators.start)


def _prepare_compiler(callbacks: "Any") -> None:
    """While it compiles, tensors have symbolic sizes, on which PyTorch's ranges fail aloud."""
    record = sys.modules["torch"].autograd._enable_record_function
    _wrap(callbacks.CompilationCallbackHandler, "run_start_callbacks", lambda: record(False))
    _wrap(callbacks.CompilationCallbackHandler, "run_end_callbacks", lambda: record(True))


def _leave_out_trials(owner: "Any", name: str) -> None:
    def before() -> "Any":
        torch = sys.modules.get("torch")
        if not (torch and torch.version.cuda):
            return None
        _say("autotuning is not profiled: ncu would replay every trial, and spoil the times that decide it")
        return torch.cuda.nvtx.range_start(LEFT_OUT)

    _wrap(owner, name, before, lambda span: span is None or sys.modules["torch"].cuda.nvtx.range_end(span))


def _prepare_benchmarkers(module: "Any") -> None:
    for name in ("TritonBenchmarker", "InductorBenchmarker"):
        _leave_out_trials(getattr(module, name, None), "benchmark_gpu")


_AFTER_IMPORT: "dict[str, Callable[[Any], None]]" = {
    "torch": _prepare_torch,
    "torch._dynamo.callback": _prepare_compiler,
    "torch._inductor.runtime.benchmarking": _prepare_benchmarkers,
    "triton.runtime.autotuner": lambda module: _leave_out_trials(module.Autotuner, "_bench"),
}


class _Finder:
    """Finds what the finders behind it would, and adds a step to the import of those modules."""

    def find_spec(self, name: str, path: "Any" = None, target: "Any" = None) -> "Any":
        if name not in _AFTER_IMPORT:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and hasattr(spec.loader, "get_filename"):  # such a loader is this module's alone
            _follow(spec.loader, name)
        return spec


def _follow(loader: "Any", name: str) -> None:
    load = loader.exec_module

    def exec_module(module: "Any") -> None:
        del loader.exec_module
        load(module)
        try:
            _AFTER_IMPORT[name](module)
        except Exception as error:  # the program matters more than its annotations
            _say(f"could not prepare {name}, so origins may be incomplete ({type(error).__name__}: {error})")

    loader.exec_module = exec_module


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _Finder())
    # The installation may have a file of this name too, which this one hides.
    sys.path[:] = [folder for folder in sys.path if folder != os.path.dirname(__file__)]
    _own = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        sys.modules[__name__] = _own
        if error.name != __name__:
            raise
