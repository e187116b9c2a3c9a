#!/usr/bin/env bash
# Records the pairs of kernels that the verdict is fitted and scored on, stock ncu's estimates for them, and the demo.
set -euo pipefail
root=$PWD dest=$(realpath "${DEST:-fixtures/reports}")
mkdir -p /tmp/w && cp -r fixtures/workloads/. sections rules /tmp/w && cd /tmp/w

build() { nvcc -std=c++17 -O3 -lineinfo -gencode arch=compute_90a,code=sm_90a "$@"; }
record() {
    ncu --section-folder sections --section-folder rules --set sassline --clock-control none -f -o "$1" "${@:2}"
    python "$root/tools/record/own_sources.py" "$1.ncu-rep" "$dest/$1.ncu-rep.xz"
}

for name in fixes_training fixes fixes_held_out; do
    build "$name.cu" -o "$name"
    record "${name//_/-}" "./$name"
done
build demo.cu -o demo && record demo-before --import-source yes ./demo
build demo.cu -DTILED -o demo && record demo-after --import-source yes ./demo

for name in fixes fixes_held_out; do
    ncu --set full --clock-control none -k regex:_before -f -o "stock-$name" "./$name"
done
cd "$root" && python -m tools.score.verdict --stock /tmp/w/stock-*.ncu-rep
