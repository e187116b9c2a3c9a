// NVIDIA's occupancy calculator, one launch per line of input. Prints the blocks per SM, then each limit.
#include <climits>
#include <iostream>
#include <cuda_occupancy.h>

int main() {
    cudaOccDeviceProp device;
    cudaOccFuncAttributes kernel;
    cudaOccDeviceState state;
    int threads;
    size_t shared;
    device.maxThreadsPerBlock = 1024;
    device.warpSize = 32;
    device.numSms = 1;
    device.sharedMemPerBlock = 48 * 1024;
    kernel.maxThreadsPerBlock = INT_MAX;
    kernel.shmemLimitConfig = FUNC_SHMEM_LIMIT_OPTIN;
    while (std::cin >> device.computeMajor >> device.computeMinor >> device.maxThreadsPerMultiprocessor >>
           device.regsPerMultiprocessor >> device.sharedMemPerMultiprocessor >> device.reservedSharedMemPerBlock >>
           threads >> kernel.numRegs >> shared >> kernel.numBlockBarriers >> state.carveoutConfig) {
        device.regsPerBlock = device.regsPerMultiprocessor;
        device.sharedMemPerBlockOptin = device.sharedMemPerMultiprocessor - device.reservedSharedMemPerBlock;
        kernel.maxDynamicSharedSizeBytes = shared;
        cudaOccResult result;
        if (cudaOccMaxActiveBlocksPerMultiprocessor(&result, &device, &kernel, &state, threads, shared)) return 1;
        std::cout << result.activeBlocksPerMultiprocessor << ' ' << result.blockLimitRegs << ' '
                  << result.blockLimitSharedMem << ' ' << result.blockLimitBarriers << ' ' << result.blockLimitBlocks
                  << ' ' << result.blockLimitWarps << '\n';
    }
}
