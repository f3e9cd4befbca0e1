// Counts the bytes of `data`: each workgroup of 256 in LDS first, and then all into `counts`.
// clang's builtins stand in for OpenCL's, so that this compiles without ROCm's device libraries.

static void synchronize(void) {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

__attribute__((reqd_work_group_size(256, 1, 1)))
kernel void histogram(global uint *counts, global const uchar4 *data, uint n) {
  local uint own[256];
  uint lane = __builtin_amdgcn_workitem_id_x();
  uint i = __builtin_amdgcn_workgroup_id_x() * 256 + lane;
  own[lane] = 0;
  synchronize();
  if (i < n) {
    uchar4 bytes = data[i];
    for (int k = 0; k < 4; k++)
      __scoped_atomic_fetch_add(&own[bytes[k]], 1, __ATOMIC_RELAXED, __MEMORY_SCOPE_WRKGRP);
  }
  synchronize();
  __scoped_atomic_fetch_add(&counts[lane], own[lane], __ATOMIC_RELAXED, __MEMORY_SCOPE_DEVICE);
}
