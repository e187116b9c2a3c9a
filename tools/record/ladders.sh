#!/usr/bin/env bash
# Records the optimisation ladders with stock ncu, a report each. Arguments name some of them; the default is all.
# With SWEEP=1 each CUDA ladder is also timed on green contexts.
set -euo pipefail
root=$PWD dest=$(realpath "${DEST:-fixtures/reports}")
mkdir -p /tmp/w && cp -r fixtures/workloads/{ladders/.,sweep.cuh} /tmp/w && cd /tmp/w
names=("$@")
(($#)) || for file in *.cu triton_*.py; do names+=("${file%.*}"); done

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

build() { timeout 120 nvcc -std=c++17 -gencode arch=compute_90a,code=sm_90a "$@"; }
swept() { [[ ${SWEEP:-} && $1 != triton_* && $1 != debug_build ]]; }
for name in "${names[@]}"; do
    # Nothing from an earlier run may stand in for a build or a recording that fails.
    rm -f "$name" "$name"{.log,-sweep,-sweep.log}
    case $name in
    triton_*) timeout 60 python3 "$name.py" > /dev/null & ;; # fills Triton's cache
    debug_build)
        rm -f filter_{a,b,c}
        build -G -DKERNEL=filter_a debug_build.cu -o filter_a &
        build -O3 -lineinfo -Xptxas -O0 -DKERNEL=filter_b debug_build.cu -o filter_b &
        build -O3 -lineinfo -DKERNEL=filter_c debug_build.cu -o filter_c &
        ;;
    *) build -O3 -lineinfo "$name.cu" -o "$name" & ;;
    esac >> "$name.log" 2>&1
    if swept "$name"; then
        build -O3 -lineinfo -include sweep.cuh "$name.cu" -lcuda -o "$name-sweep" >> "$name-sweep.log" 2>&1 &
    fi
done
wait

status=0
# checked LOG SECONDS COMMAND...: fails, with the reason, if the command does or a rung's result is wrong.
checked() {
    timeout -k 5 "${@:2}" >> "$1" 2>&1 && ! grep WRONG "$1" && return
    echo "failed (status $?), and /tmp/w/$1 ends:" && tail -n 8 "$1"
    status=1 && return 1
}

packing=()
for name in "${names[@]}"; do
    report=ladder-${name//_/-}
    case $name in
    triton_*) program=(python3 "$name.py") ;;
    debug_build) report=debug-build program=(sh -c './filter_a && ./filter_b && ./filter_c') ;;
    *) program=("./$name") ;;
    esac
    rm -f "$report.ncu-rep"
    if checked "$name.log" 60 ncu "${options[@]}" -o "$report" "${program[@]}"; then
        echo "$report: $(grep -c '^ok' "$name.log") launches, $SECONDS s"
    fi
    if [[ -f $report.ncu-rep ]]; then
        python "$root/tools/record/own_sources.py" "$report.ncu-rep" "$dest/$report.ncu-rep.xz" &
        packing+=($!)
    fi
done
for name in "${names[@]}"; do
    if swept "$name" && checked "$name-sweep.log" 20 "./$name-sweep"; then
        grep -E '^\w+:[0-9]+,' "$name-sweep.log" > "$dest/ladder-${name//_/-}-sweep.csv" || status=1
        echo "$name swept, $SECONDS s"
    fi
done
for job in "${packing[@]}"; do wait "$job" || status=1; done
if ((status == 0)) && [[ $dest -ef $root/fixtures/reports ]]; then cd "$root" && python -m tools.record.ladder_times; fi
exit $status
