// For line tables with inlined code, and for functions that must not be optimized.
struct pair { int low; float high; };
static int mix(struct pair p, int k) {
  int x = p.low * k;
  return x ^ (int)p.high;
}
__attribute__((noinline)) int apart(int größe) { int a[4] = {größe, 1, 2, 3}; return a[größe & 3] / 3; }
kernel void sum(global int *out, global const struct pair *in, int n) {
  int total = 0;
  for (int i = __builtin_amdgcn_workitem_id_x(); i < n; i += 64)
    total += mix(in[i], i);
  if (total > 7)
    total = apart(total);
  out[__builtin_amdgcn_workitem_id_x()] = total;
}
