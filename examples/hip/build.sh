#!/bin/sh
# Makes saxpy.hsaco in the current folder, for hipModuleLoad, and saxpy.o, the host object with that
# code inside. With ROCm installed, leave out -nogpuinc and -nogpulib.
set -eu
source=$(dirname "$0")/saxpy.hip
gpu=${1:-gfx942:xnack-}

# Both halves need the same -cuid, to agree on the names of static kernels and variables.
hip() { clang-22 -x hip --offload-arch="$gpu" -nogpuinc -nogpulib -O3 -cuid=saxpy -c "$source" "$@"; }

hip --offload-device-only -emit-llvm -o saxpy.bc
eggsel llc -O3 -filetype=hsaco saxpy.bc -o saxpy.hsaco

clang-offload-bundler-22 -type=o -bundle-align=4096 -output=saxpy.hipfb \
    -targets="host-$(clang-22 -dumpmachine),hipv4-amdgcn-amd-amdhsa--$gpu" -input=/dev/null -input=saxpy.hsaco
hip --offload-host-only -Xclang -fcuda-include-gpubinary -Xclang saxpy.hipfb -o saxpy.o
