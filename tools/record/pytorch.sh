#!/bin/bash
# The PyTorch cases, without the libraries' code. Needs an H100, with PyTorch and transformers.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
dest=${DEST:-$root/fixtures/reports}
mkdir -p /tmp/w && cd /tmp/w
cp "$root"/fixtures/workloads/pytorch/*.py .

for cases in ${CASES:-development held_out}; do
  sassline profile --clock-control none --profile-from-start off --import-sass no --apply-rules no \
    -f -o "torch-$cases" -- python "$cases.py"
  xz -9 -c "torch-$cases.ncu-rep" > "$dest/torch-${cases/_/-}.ncu-rep.xz"
done
