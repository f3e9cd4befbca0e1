// A kernel and the host function that launches it.

#if __has_include(<hip/hip_runtime.h>)
#include <hip/hip_runtime.h>
#else
// The little of that header which this file needs, so that it compiles without ROCm.
#define __global__ __attribute__((global))
struct dim3 {
  unsigned x, y, z;
  dim3(unsigned x, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
};
extern "C" int __hipPushCallConfiguration(dim3, dim3, unsigned long = 0, void * = nullptr);
extern "C" int hipLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
#endif

constexpr unsigned group_size = 256;

template <typename T> __global__ void saxpy(T *y, const T *x, T a, unsigned n) {
  unsigned i = __builtin_amdgcn_workgroup_id_x() * group_size + __builtin_amdgcn_workitem_id_x();
  if (i < n)
    y[i] += a * x[i];
}

void launch_saxpy(float *y, const float *x, float a, unsigned n) {
  saxpy<<<(n + group_size - 1) / group_size, group_size>>>(y, x, a, n);
}
