// Scales a vector. `scale` launches the kernel once, to be profiled. `scale N` prints the SMs granted to a green
// context of N SMs, the kernel's microseconds on the whole GPU, and its microseconds in that context.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cuda.h>
#include <cuda_runtime.h>

#define CHECK(call) do { if (int status = (call)) { fprintf(stderr, "%s: error %d\n", #call, status); exit(1); } } while (0)

constexpr int ITEMS = 1 << 25, BLOCK = 256, DEPTH = 2, RUNS = 9;

__global__ void scale(const float4 *__restrict__ in, float4 *__restrict__ out, float factor) {
    for (int k = 0; k < DEPTH; k++) {
        int at = (blockIdx.x * DEPTH + k) * BLOCK + threadIdx.x;
        float4 x = in[at];
        out[at] = {x.x * factor, x.y * factor, x.z * factor, x.w * factor};
    }
}

// Whatever is launched into this stream runs on `*sms` SMs, which the driver rounds up to what it can grant.
cudaStream_t stream_on(unsigned *sms) {
    CUdevResource whole, part, rest;  // `rest` could become the green context of another kernel
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUstream stream;
    unsigned groups = 1;
    CHECK(cuDeviceGetDevResource(0, &whole, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(&part, &groups, &whole, &rest, 0, *sms));
    CHECK(cuDevResourceGenerateDesc(&description, &part, 1));
    CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuGreenCtxStreamCreate(&stream, green, CU_STREAM_NON_BLOCKING, 0));
    *sms = part.sm.smCount;
    return stream;
}

void launch(cudaStream_t stream, const float4 *in, float4 *out) {
    scale<<<ITEMS / DEPTH / BLOCK, BLOCK, 0, stream>>>(in, out, 2);
    CHECK(cudaGetLastError());
}

float median_microseconds(cudaStream_t stream, const float4 *in, float4 *out) {
    cudaEvent_t start, stop;
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    float milliseconds[RUNS];
    for (float &time : milliseconds) {
        CHECK(cudaEventRecord(start, stream));
        launch(stream, in, out);
        CHECK(cudaEventRecord(stop, stream));
        CHECK(cudaEventSynchronize(stop));
        CHECK(cudaEventElapsedTime(&time, start, stop));
    }
    std::sort(milliseconds, milliseconds + RUNS);
    return milliseconds[RUNS / 2] * 1e3f;
}

int main(int count, char **words) {
    float4 *in, *out;
    CHECK(cudaMalloc(&in, ITEMS * sizeof(float4)));
    CHECK(cudaMalloc(&out, ITEMS * sizeof(float4)));
    CHECK(cudaMemset(in, 1, ITEMS * sizeof(float4)));
    launch(nullptr, in, out);
    CHECK(cudaDeviceSynchronize());
    if (count > 1) {
        unsigned sms = atoi(words[1]);
        float on_whole = median_microseconds(nullptr, in, out);
        float on_part = median_microseconds(stream_on(&sms), in, out);
        printf("%u %.1f %.1f\n", sms, on_whole, on_part);
    }
}
