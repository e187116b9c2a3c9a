"""What a stall is blamed on, in compiled code of a kind that no recorded kernel has."""

import pytest

from sassline.inputs.listed import ListedAction, Values
from sassline_core.launch.launch import Launch
from sassline_core.launch.samples import samples
from tools import toolchain
from tools.recorded import launch

pytestmark = pytest.mark.tools

PIPELINE = r"""
#include <cuda/ptx>
using namespace cuda::ptx;
#define WAIT(barrier, parity) for (int done = 0; !done;) asm volatile( \
    "{.reg .pred p; mbarrier.try_wait.parity.b64 p, [%1], %2; selp.b32 %0, 1, 0, p;}" \
    : "=r"(done) : "l"(&barrier), "r"(parity) : "memory")
extern "C" __global__ void pipeline(const float *in, float *out, int tiles) {
    __shared__ alignas(128) unsigned tile[256];
    __shared__ uint64_t full, empty;
    if (threadIdx.x == 0) mbarrier_init(&full, 1), mbarrier_init(&empty, 32);
    __syncthreads();
    if (threadIdx.x == 32) {
#pragma unroll 1
        for (int at = 0; at < tiles; at++) {
            WAIT(empty, ~at & 1);
            mbarrier_arrive_expect_tx(sem_release, scope_cta, space_shared, &full, sizeof tile);
            cp_async_bulk(space_cluster, space_global, tile, in + at * 256, sizeof tile, &full);
        }
    } else if (threadIdx.x < 32) {
        float sum[4] = {};
#pragma unroll 1
        for (int at = 0; at < tiles; at++) {
            WAIT(full, at & 1);
            WORK
            mbarrier_arrive(&empty);
        }
        out[threadIdx.x] = sum[0] + sum[1] + sum[2] + sum[3];
    }
}
"""
MMA = """asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0,%1,%2,%3}, {%4,%4}, {%4}, {%0,%1,%2,%3};"
    : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3]) : "r"(tile[threadIdx.x]));"""


def stalled_behind(listing, source, barrier):
    """A launch with 100 samples on each branch that reads the answer of a wait for this barrier."""
    lines = dict(zip(listing.pcs, listing.lines, strict=True))
    number = source.partition(f"WAIT({barrier}")[0].count("\n") + 1
    waits = [pc for pc, at in zip(lines, listing.sources, strict=True) if "TRYWAIT" in lines[pc] and at.line == number]
    branches = [next(pc for pc, line in lines.items() if pc > wait and "BRA" in line) for wait in waits]
    assert branches
    recorded = launch("ladder-gemm", "gemm_direct")
    metrics = {name: recorded.action.metric_by_name(name) for name in recorded.action.metric_names()}
    action = ListedAction(
        recorded.origin,
        {name: metric for name, metric in metrics.items() if name.startswith("device__")}
        | {
            "inst_executed": Values.by_name(dict.fromkeys(lines, 1)),
            "smsp__pcsamp_warps_issue_stalled_long_scoreboard": Values.by_name(dict.fromkeys(branches, 100)),
        },
    )
    action.sass_by_pc = lines.get
    return samples(Launch(action))


@pytest.mark.parametrize("work", [MMA, "sum[0] += tile[threadIdx.x];"], ids=["mma", "scalar"])
def test_a_producer_that_waits_for_a_free_stage_is_left_out_and_its_consumer_waits_for_tma(work):
    source = PIPELINE.replace("WORK", work)
    listing = toolchain.disassemble(source, "sm_90a", ["-lineinfo"])["pipeline"]
    producer, consumer = (stalled_behind(listing, source, barrier) for barrier in ("empty", "full"))
    assert producer.idle and not producer.stalls
    assert not consumer.idle and {stall.engine for stall in consumer.stalls} == {"TMA"}
    assert all("UBLKCP" in listing.lines[stall.waits_for] for stall in consumer.stalls)
