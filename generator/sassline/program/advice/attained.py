"""What PyTorch's libraries attain on an H100. Written by `make fit-attained`."""

DRAM = 0.87  # of DRAM's peak, by a fused kernel
BATCH_NORM = 0.46  # of DRAM's peak, in NHWC
GEMM = 0.73  # of the tensor peak
ATTENTION = 0.46  # of the tensor peak
FP32_ATTENTION = 0.06  # of the TF32 peak: it keeps FP32's precision by three MMAs for one
