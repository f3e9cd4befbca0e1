// Kernels from fields that the corpus lacks. No rule is written or tuned by looking at their code.
#pragma OPENCL EXTENSION cl_khr_fp16 : enable

// Quantized matrix-vector products

typedef struct { half scale; half low; uint fifth; uint nibbles[4]; } block5;

kernel void matvec_5bit(global const block5 *weights, global const float *x, global float *y, int blocks) {
  int row = get_global_id(0);
  float sum = 0;
  for (int b = 0; b < blocks; b++) {
    block5 w = weights[row * blocks + b];
    float dot = 0, total = 0;
#pragma unroll
    for (int i = 0; i < 32; i++) {
      uint q = (w.nibbles[i / 8] >> 4 * (i % 8) & 15) | (w.fifth >> i & 1) << 4;
      dot += q * x[32 * b + i];
      total += x[32 * b + i];
    }
    sum += dot * w.scale + total * w.low;
  }
  y[row] = sum;
}

kernel void matvec_ternary(global const uint *weights, global const char4 *x, global short *y, int words, int shift) {
  int row = get_global_id(0), sum = 0;
  for (int w = 0; w < words; w++) {
    uint packed = weights[w * get_global_size(0) + row];
#pragma unroll
    for (int i = 0; i < 4; i++) {
      int4 signs = (int4)(packed >> 8 * i) >> (int4)(0, 2, 4, 6) & 3;
      int4 terms = (signs - 1) * convert_int4(x[4 * w + i]);
      sum += terms.x + terms.y + terms.z + terms.w;
    }
  }
  y[row] = convert_short_sat(sum >> shift);
}

// Stencils

kernel void wave_step(global const float *now, global float *before, global const float *speed, int nx, int ny) {
  int x = get_global_id(0) + 2, y = get_global_id(1) + 2, z = get_global_id(2) + 2;
  int at = (z * ny + y) * nx + x, plane = nx * ny;
  float near = now[at - 1] + now[at + 1] + now[at - nx] + now[at + nx] + now[at - plane] + now[at + plane];
  float far = now[at - 2] + now[at + 2] + now[at - 2 * nx] + now[at + 2 * nx] + now[at - 2 * plane] + now[at + 2 * plane];
  float laplacian = 4.0f / 3 * near - far / 12 - 7.5f * now[at];
  before[at] = 2 * now[at] - before[at] + speed[at] * laplacian;
}

kernel void life_bits(global const ulong *cells, global ulong *next, uint width, uint height) {
  uint x = get_global_id(0), y = get_global_id(1);
  ulong ones = 0, twos = 0, more = 0, self = 0;
#pragma unroll
  for (int dy = -1; dy <= 1; dy++) {
    global const ulong *row = cells + (y + dy & height - 1) * width;
    ulong middle = row[x], west = middle << 1 | row[x - 1 & width - 1] >> 63;
    ulong east = middle >> 1 | row[x + 1 & width - 1] << 63;
    ulong neighbours[3] = {west, east, dy ? middle : 0};
    self = dy ? self : middle;
#pragma unroll
    for (int i = 0; i < 3; i++) {
      ulong carry = ones & neighbours[i];
      ones ^= neighbours[i];
      more |= twos & carry;
      twos ^= carry;
    }
  }
  next[y * width + x] = twos & ~more & (ones | self);
}

// Sorting

kernel void merge_runs(global const int *in, global int *out, int run, int count) {
  int i = get_global_id(0);
  if (i >= count) return;
  int pair = i & -2 * run, key = in[i];
  bool second = i & run;
  int low = pair + (second ? 0 : run), start = low, high = min(low + run, count);
  while (low < high) {
    int middle = low + high >> 1;
    bool before = second ? in[middle] <= key : in[middle] < key;
    low = before ? middle + 1 : low;
    high = before ? high : middle;
  }
  out[pair + (i & run - 1) + low - start] = key;
}

kernel void digit_counts(global const float4 *keys, global uint *counts, int shift) {
  local uint bins[256];
  bins[get_local_id(0)] = 0;
  barrier(CLK_LOCAL_MEM_FENCE);
  int4 bits = as_int4(keys[get_global_id(0)]);
  uint4 digits = as_uint4(bits ^ (bits >> 31 | INT_MIN)) >> shift & 255;
  atomic_inc(bins + digits.x), atomic_inc(bins + digits.y), atomic_inc(bins + digits.z), atomic_inc(bins + digits.w);
  barrier(CLK_LOCAL_MEM_FENCE);
  counts[get_local_id(0) * get_num_groups(0) + get_group_id(0)] = bins[get_local_id(0)];
}

// Ray intersection

typedef struct { float4 low, high; } box;

kernel void walk_boxes(global const box *nodes, global const float4 *origins, global const float4 *inverses, global int *hits) {
  size_t ray = get_global_id(0);
  float3 origin = origins[ray].xyz, inverse = inverses[ray].xyz;
  float nearest = origins[ray].w;
  int node = 0, hit = -1;
  while (node >= 0) {
    box b = nodes[node];
    float3 a = (b.low.xyz - origin) * inverse, c = (b.high.xyz - origin) * inverse;
    float3 in = fmin(a, c), out = fmax(a, c);
    float enter = fmax(fmax(in.x, in.y), fmax(in.z, 0)), leave = fmin(fmin(out.x, out.y), fmin(out.z, nearest));
    int child = as_int(b.low.w);
    if (enter <= leave && child < 0) nearest = enter, hit = ~child;
    node = enter <= leave && child >= 0 ? child : as_int(b.high.w);
  }
  hits[ray] = hit;
}

kernel void shade_spheres(constant float4 *spheres, int count, float3 light, global uchar4 *pixels) {
  float2 at = convert_float2((int2)(get_global_id(0), get_global_id(1))) / (float)get_global_size(0) - 0.5f;
  float3 direction = normalize((float3)(at, 1)), normal = 0;
  float nearest = INFINITY;
  for (int i = 0; i < count; i++) {
    float along = dot(spheres[i].xyz, direction);
    float square = along * along - dot(spheres[i].xyz, spheres[i].xyz) + spheres[i].w * spheres[i].w;
    float distance = along - sqrt(fmax(square, 0));
    if (square > 0 && distance > 0 && distance < nearest)
      nearest = distance, normal = (distance * direction - spheres[i].xyz) / spheres[i].w;
  }
  float3 colour = clamp(dot(normal, light), 0.1f, 1.0f) * (float3)(255, 180, 90);
  pixels[get_global_id(1) * get_global_size(0) + get_global_id(0)] = (uchar4)(convert_uchar3_sat_rte(colour), 255);
}

// Signals, sequences, finance and physics

kernel void butterfly_mod_prime(global uint *values, global const uint *twiddles, uint stride, uint prime, uint inverse) {
  uint i = get_global_id(0), offset = i & stride - 1, first = 2 * i - offset;
  ulong product = (ulong)values[first + stride] * twiddles[offset];
  uint high = product >> 32, correction = mul_hi((uint)product * inverse, prime);
  uint a = values[first], b = high < correction ? high - correction + prime : high - correction;
  values[first] = min(a + b, a + b - prime);
  values[first + stride] = min(a - b, a - b + prime);
}

kernel void align_reads(global const uchar *reads, constant uchar *motif, global short *scores, int length) {
  short row[9] = {0}, best = 0;
  for (int i = 0; i < length; i++) {
    uchar base = reads[i * get_global_size(0) + get_global_id(0)];
    short diagonal = 0;
#pragma unroll
    for (int j = 1; j <= 8; j++) {
      short matched = diagonal + (base == motif[j - 1] ? 2 : -1), gapped = max(row[j], row[j - 1]) - 2;
      diagonal = row[j];
      row[j] = max(max(matched, gapped), (short)0);
      best = max(best, row[j]);
    }
  }
  scores[get_global_id(0)] = best;
}

kernel void price_options(global const double4 *options, global double2 *prices, double rate) {
  double4 o = options[get_global_id(0)];
  double spread = o.z * sqrt(o.w), up = (log(o.x / o.y) + rate * o.w) / spread + spread / 2;
  double strike = o.y * exp(-rate * o.w);
  double call = o.x * erfc(-up * M_SQRT1_2) / 2 - strike * erfc((spread - up) * M_SQRT1_2) / 2;
  prices[get_global_id(0)] = (double2)(call, call + strike - o.x);
}

kernel void pair_forces(global const float4 *atoms, global const int *lists, global float4 *forces, int length, float side, float cutoff) {
  int i = get_global_id(0);
  float3 own = atoms[i].xyz, force = 0;
  for (int k = 0; k < length; k++) {
    float3 apart = own - atoms[lists[k * get_global_size(0) + i]].xyz;
    apart -= side * rint(apart * native_recip(side));
    float square = dot(apart, apart), inverse = native_recip(square), sixth = inverse * inverse * inverse;
    force += square < cutoff ? apart * (inverse * sixth * (48 * sixth - 24)) : 0;
  }
  forces[i] = (float4)(force, 0);
}
