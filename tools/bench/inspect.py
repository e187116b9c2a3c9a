"""Runs `sassline inspect` on a seeded sample of CUDA libraries, and sets its time against nvdisasm's on the same code.

Needs `make tools`, but no GPU. Ends with 1 on a failure, an unknown opcode, or more than three times nvdisasm's time.
"""

import argparse
import json
import random
import resource
import sys
import tempfile
import time
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from sassline.inputs.binaries import catalogue
from sassline.inputs.binaries.search import search
from sassline.inputs.binaries.targets import Target
from sassline.run.workers import cores
from tools import toolchain

MOST_RATIO = 3
LARGEST_CUBIN = 3_000_000
"""Bytes of code. Larger ones would fill the sample with the instances of one template."""


def sample(library, targets, kernels, folder):
    """Writes cubins, each for one of the targets, until they hold so many kernels."""
    chance, parts = random.Random(0), search(library).containers
    chance.shuffle(parts)
    for number, part in enumerate(parts):
        held = catalogue.contents(part, [Target.named(chance.choice(targets))], folder).kernels
        held = [kernel for kernel in held if kernel.declared and kernel.place == held[0].place and not kernel.place.gpu]
        if held and sum(kernel.declared.code_bytes for kernel in held) <= LARGEST_CUBIN:
            with part.opened(folder) as unpacker:
                cubin = unpacker.extract([held[0].place.image])[held[0].place.image][held[0].place.member]
                (folder / f"{library.name}.{number}.cubin").write_bytes(cubin.read_bytes())
            if (kernels := kernels - len(held)) <= 0:
                return


def timed(*commands):
    """The last one's output, and the CPU and wall seconds of all."""
    before, start = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    with ThreadPoolExecutor(cores()) as threads:
        (output,) = deque(threads.map(lambda command: toolchain.run(*command), commands), maxlen=1)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return output, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime, time.perf_counter() - start


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("libraries", nargs="+", type=Path, help="such as libtorch_cuda.so and libcublas.so")
    parser.add_argument("--targets", nargs="+", default=["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120"])
    parser.add_argument("--kernels", type=int, default=700, help="of each library")
    arguments = parser.parse_args()
    with toolchain.on_path(), tempfile.TemporaryDirectory() as folder:
        for library in arguments.libraries:
            sample(library, arguments.targets, arguments.kernels, Path(folder))
        _, own, _ = timed(*(("nvdisasm", "--print-code", cubin) for cubin in Path(folder).iterdir()))
        output, cpu, wall = timed((sys.executable, "-m", "sassline", "inspect", folder, "--format", "json"))
    kernels = json.loads(output)["kernels"]
    unread = [kernel["mangled_name"] for kernel in kernels if kernel["loops"] is None]
    unknown = Counter(opcode for kernel in kernels for opcode in kernel["unknown_opcodes"] or ())
    instructions = sum(kernel["instructions"] or 0 for kernel in kernels)
    loops = sum(len(kernel["loops"] or ()) for kernel in kernels)
    print(f"{len(kernels):,} kernels, {instructions:,} instructions, {loops:,} loops")
    print(f"by target: {dict(Counter(kernel['target'] for kernel in kernels))}")
    print(f"not read: {unread}; unknown opcodes: {dict(unknown)}")
    print(f"CPU time: nvdisasm {own:.0f} s, inspect {cpu:.0f} s, {cpu / own:.2f} times as much; wall time {wall:.0f} s")
    print(f"largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss >> 10} MiB")
    return int(bool(unread or unknown or cpu > MOST_RATIO * own))


if __name__ == "__main__":
    sys.exit(main())
