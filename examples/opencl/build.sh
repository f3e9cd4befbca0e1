#!/bin/sh
# Makes histogram.hsaco in the current folder, for clCreateProgramWithBinary.
# With ROCm's device libraries installed, leave out -nogpulib.
set -eu
source=$(dirname "$0")/histogram.cl
gpu=${1:-gfx942}

# Internalizing drops the callable copy that clang makes of each kernel.
clang-22 --target=amdgcn-amd-amdhsa -mcpu="$gpu" -nogpulib -O3 -mllvm -amdgpu-internalize-symbols \
    -emit-llvm -c "$source" -o histogram.bc
eggsel llc -O3 -filetype=hsaco histogram.bc -o histogram.hsaco
