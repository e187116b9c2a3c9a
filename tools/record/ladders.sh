#!/usr/bin/env bash
# Records the optimisation ladders with stock ncu, a report each. Arguments name some of them; the default is all.
set -euo pipefail
root=$PWD dest=$(realpath "${DEST:-fixtures/reports}")
mkdir -p /tmp/w && cp -r fixtures/workloads/ladders/. /tmp/w && cd /tmp/w
(($#)) || set -- attention columns convolution gemm histogram nbody rownorm scan stencil pairs debug_build \
    triton_attention triton_columns triton_convolution triton_scan

# `--set full` without PM sampling, which is large, and with the counters that `--set sassline` adds.
options=(--import-source yes --clock-control none --apply-rules no --profile-from-start off)
for section in ComputeWorkloadAnalysis InstructionStats LaunchStats MemoryWorkloadAnalysis{,_Chart,_Tables} \
    NumaAffinity Nvlink_{Tables,Topology} Occupancy SchedulerStats SourceCounters WarpStateStats WorkloadDistribution \
    SpeedOfLight{,_RooflineChart,_Hierarchical{Double,Half,Single,Tensor}RooflineChart}; do
    options+=(--section "$section")
done
metrics=$(printf '%s,' sm__{ctas_active,inst_executed}.sum \
    l1tex__{data_pipe_lsu_wavefronts,m_l1tex2xbar_write_bytes,m_xbar2l1tex_read_bytes}.sum \
    sm__inst_executed_pipe_{alu,fmaheavy,xu}.avg.peak_sustained \
    {sm__inst_executed_pipe_fmaheavy,{sm__pipe_shared,lts__lts2xbar}_cycles_active_realtime}.avg.pct_of_peak_sustained_elapsed \
    sass__{inst_executed,thread_inst_executed_true}_per_opcode_with_modifier_all)
options+=(--metrics "${metrics%,}")

build() { nvcc -std=c++17 -gencode arch=compute_90a,code=sm_90a "$@"; }
for name; do
    case $name in
    triton_*) timeout 60 python3 "$name.py" > /dev/null & ;; # fills Triton's cache
    debug_build)
        build -G -DKERNEL=filter_a debug_build.cu -o filter_a &
        build -O3 -lineinfo -Xptxas -O0 -DKERNEL=filter_b debug_build.cu -o filter_b &
        build -O3 -lineinfo -DKERNEL=filter_c debug_build.cu -o filter_c &
        ;;
    *) build -O3 -lineinfo "$name.cu" -o "$name" & ;;
    esac
done
wait

status=0
for name; do
    report=ladder-${name//_/-}
    case $name in
    triton_*) program=(python3 "$name.py") ;;
    debug_build) report=debug-build program=(sh -c './filter_a && ./filter_b && ./filter_c') ;;
    *) program=("./$name") ;;
    esac
    if timeout 60 ncu "${options[@]}" -f -o "$report" "${program[@]}" > "$name.log" 2>&1 && ! grep WRONG "$name.log"; then
        echo "$report: $(grep -c '^ok' "$name.log") launches, $SECONDS s"
    else
        echo "$report failed: see /tmp/w/$name.log" && status=1
    fi
    if [[ -f $report.ncu-rep ]]; then
        python "$root/tools/record/own_sources.py" "$report.ncu-rep" "$dest/$report.ncu-rep.xz" &
    fi
done
wait
if [[ $dest -ef $root/fixtures/reports ]]; then cd "$root" && python -m tools.record.ladder_times; fi
exit $status
