"""An instruction that was inlined from a library takes the user's line before it."""

import pytest

from sassline_core.base.places import SourceLine
from sassline_core.sass.listing import Listing
from sassline_core.sass.sources import own_lines

OWN = SourceLine("/home/me/kernel.cu", 7)


def line_of_an_instruction_from(file):
    code = ["MOV R0, 0x1", "IADD3 R0, R0, 0x1, RZ", "EXIT"]
    return own_lines(Listing(90, [0, 16, 32], code, [OWN, SourceLine(file, 99), OWN]))[1]


@pytest.mark.parametrize(
    "file",
    [
        "/usr/local/cuda/include/sm_60_atomic_functions.hpp",
        "/usr/local/cuda-12.1/include/cuda_fp16.hpp",
        "/opt/conda/bin/../targets/x86_64-linux/include/cuda_fp16.hpp",
        "/opt/nvidia/hpc_sdk/Linux_x86_64/24.5/cuda/12.4/include/cuda_fp16.hpp",
        "/usr/include/cuda_fp16.hpp",
        "C:\\Program Files\\NVIDIA GPU Computing Toolkit\\CUDA\\v12.4\\include\\cuda_fp16.hpp",
        "/env/lib/python3.12/site-packages/nvidia/cu13/bin/..//include/cuda_fp16.hpp",
        "/home/me/cutlass/include/cute/arch/copy_sm90.hpp",
        "/env/lib/python3.12/site-packages/triton/language/standard.py",
        "/home/me/.julia/packages/CUDA/Ab1c2/src/device/intrinsics/math.jl",
        "/depot/packages/LLVM/3dE4f/src/interop/base.jl",
        "/opt/julia/share/julia/stdlib/v1.10/LinearAlgebra/src/generic.jl",
        "int.jl",
        "special/exp.jl",
    ],
)
def test_a_librarys_line_gives_way(file):
    assert line_of_an_instruction_from(file) == OWN


@pytest.mark.parametrize(
    "file",
    [
        "/home/me/cuda-kernels/include/tile.cuh",
        "/home/me/cuda/gemm/include/tile.cuh",
        "/home/nvidia/project/include/tile.cuh",
        "/home/me/kernels/stencil.jl",
        "/home/me/.julia/dev/Mine/src/kernels.jl",
        "C:\\Users\\me\\stencil.jl",
        "tile.cuh",
    ],
)
def test_the_users_line_stays(file):
    assert line_of_an_instruction_from(file) == SourceLine(file, 99)
