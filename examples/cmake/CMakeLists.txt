cmake_minimum_required(VERSION 3.20)
project(kernels NONE)

include(Eggsel.cmake)

# With ROCm installed, leave out the CLANG_OPTIONS.
eggsel_add_code_object(histogram SOURCE ../opencl/histogram.cl GPU gfx1100 CLANG_OPTIONS -nogpulib)
eggsel_add_code_object(saxpy SOURCE ../hip/saxpy.hip GPU gfx942:xnack- CLANG_OPTIONS -nogpulib -nogpuinc)
