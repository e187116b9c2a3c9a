#!/bin/bash
# The PyTorch cases, without the libraries' code. Needs an H100, with PyTorch and transformers.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
dest=${DEST:-$root/fixtures/reports}
mkdir -p /tmp/w && cd /tmp/w
cp "$root"/fixtures/workloads/pytorch/*.py .

record() {
  sassline profile --clock-control none -f -o "$1" "${@:2}"
  python "$root/tools/record/without_code.py" "$1.ncu-rep" bare.ncu-rep
  xz -9 -c bare.ncu-rep > "$dest/torch-$1.ncu-rep.xz"
}
cases=(--profile-from-start off --import-sass no --apply-rules no)
record development "${cases[@]}" python development.py
record held-out "${cases[@]}" python held_out.py
record gpt2 --top 90 --profile-from-start off python gpt2_step.py
record autotuning --top 90 --import-sass no python real_runs.py autotuning
record graph --set sassline-quick --import-sass no python real_runs.py graph
