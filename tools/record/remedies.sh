#!/usr/bin/env bash
# Records remedies.cu with the pack, and times its long block on green contexts.
set -euo pipefail
dest=$(realpath "${DEST:-fixtures/reports}")
mkdir -p /tmp/w/remedies && cp -r fixtures/workloads/. sections rules /tmp/w/remedies && cd /tmp/w/remedies

build() { nvcc -std=c++17 -O3 -lineinfo -gencode arch=compute_90a,code=sm_90a remedies.cu "$@"; }
build -o remedies &
build -include sweep.cuh -lcuda -o sweep
wait
ncu --section-folder sections --section-folder rules --set sassline --clock-control none \
    -k 'regex:_before|_after|long_block' -f -o remedies ./remedies
xz -9e -c remedies.ncu-rep > "$dest/remedies.ncu-rep.xz"
./sweep long_block > "$dest/remedies-sweep.csv"
