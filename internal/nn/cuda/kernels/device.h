// What the kernels share: the network's constants, bfloat16 rows, and the instructions that C++ lacks.
// Nothing here needs NVIDIA's headers, so clang alone turns the kernels into PTX.
#include <__clang_cuda_builtin_vars.h>

#define KERNEL(threads, blocks) extern "C" __attribute__((global, launch_bounds(threads, blocks))) void
#define DEVICE static __attribute__((device, always_inline)) inline
#define SHARED __attribute__((shared))
#define UNROLLED _Pragma("unroll") for

// These repeat package nn.
constexpr int Taps = 8, Lead = 3, Stride = 4, Margin = 4, VectorSize = 64, DenseSize = 20 * 256;
struct Span { int start, rows, live; };

// The block of every kernel but the matrix kernels.
constexpr int Warps = 8, Threads = 32 * Warps;

enum Activation { None, ReLU, ELU };

using Octet = unsigned __attribute__((ext_vector_type(4)));  // eight channels in bfloat16
using Floats = float __attribute__((ext_vector_type(8)));
using Quad = float __attribute__((ext_vector_type(4)));
using Pair = float __attribute__((ext_vector_type(2)));

DEVICE int min(int a, int b) { return a < b ? a : b; }
DEVICE float asFloat(unsigned bits) { return __builtin_bit_cast(float, bits); }
DEVICE unsigned asBits(float x) { return __builtin_bit_cast(unsigned, x); }

DEVICE unsigned narrow(float low, float high) {
  unsigned pair;
  asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  return pair;
}

DEVICE Octet narrow(Floats x) {
  return {narrow(x[0], x[1]), narrow(x[2], x[3]), narrow(x[4], x[5]), narrow(x[6], x[7])};
}

DEVICE Floats widen(Octet x) {
  Floats wide;
  UNROLLED(int i = 0; i < 8; i++) wide[i] = asFloat(i % 2 ? x[i / 2] & 0xffff0000 : x[i / 2] << 16);
  return wide;
}

DEVICE Floats activate(Floats x, Activation activation) {
  if (activation == ReLU) {
    UNROLLED(int i = 0; i < 8; i++) x[i] = __builtin_fmaxf(x[i], 0);
  } else if (activation == ELU) {
    UNROLLED(int i = 0; i < 8; i++) x[i] = x[i] > 0 ? x[i] : __nvvm_ex2_approx_ftz_f(x[i] * 1.44269504f) - 1;
  }
  return x;
}

// slopes returns the derivative of the activation that gave the outputs y.
DEVICE Floats slopes(Floats y, Activation activation) {
  UNROLLED(int i = 0; i < 8; i++) y[i] = y[i] > 0 ? 1 : activation == ELU ? y[i] + 1 : 0;
  return y;
}

// sumWarps adds up each lane's values over the block, in a fixed order. Warp 0 gets the sum.
template <class T> DEVICE T sumWarps(T value) {
  SHARED T values[Threads];
  values[threadIdx.x] = value;
  __syncthreads();
  if (threadIdx.x < 32) {
    UNROLLED(int warp = 1; warp < Warps; warp++) value += values[32 * warp + threadIdx.x];
  }
  __syncthreads();
  return value;
}

DEVICE unsigned sharedAddress(const Octet *p) {
  return (unsigned long)(const __attribute__((address_space(3))) Octet *)p;
}

// fetch starts a copy to shared memory, or of zeros if the source does not exist.
DEVICE void fetch(Octet *dst, const Octet *src, bool exists = true) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(sharedAddress(dst)), "l"(src), "r"(exists ? 16 : 0) : "memory");
}

DEVICE void awaitFetches() {
  asm volatile("cp.async.wait_all;" ::: "memory");
  __syncthreads();
}

// loadMatrices loads four 8 by 8 matrices for the tensor cores. Each lane names one of their rows.
template <bool transposed> DEVICE Octet loadMatrices(const Octet *row) {
  unsigned a, b, c, d;
  if (transposed) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(sharedAddress(row)));
  } else {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" : "=r"(a), "=r"(b), "=r"(c), "=r"(d) : "r"(sharedAddress(row)));
  }
  return {a, b, c, d};
}

// multiplyAdd adds the product of two 16 by 16 matrices to two sums of 16 rows and 8 columns.
// A lane holds columns 2(lane % 4) and the next, of row lane / 4 and then of the row 8 below.
DEVICE void multiplyAdd(float (*sums)[4], Octet a, Octet b) {
  UNROLLED(int i = 0; i < 2; i++) {
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32.bf16.bf16.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
                 : "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
                 : "r"(a[0]), "r"(a[1]), "r"(a[2]), "r"(a[3]), "r"(b[2 * i]), "r"(b[2 * i + 1]));
  }
}
