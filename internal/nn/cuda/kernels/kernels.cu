// The GPU's kernels. Activations and their gradients are bfloat16; sums and parameters are float32.
// No sum uses atomics, so results repeat bit for bit.
#include "device.h"

#include "convolve.h"
#include "ends.h"
#include "pack.h"

// addShares adds the shares of a layer's gradient to it. A block takes 32 quads.
KERNEL(Threads, 1) addShares(Quad *gradient, const Quad *shares, int quads, int count) {
  int at = 32 * blockIdx.x + threadIdx.x % 32;
  Quad sum = 0;
  _Pragma("unroll 8") for (int i = threadIdx.x / 32; i < count; i += Warps) sum += shares[i * quads + min(at, quads - 1)];
  sum = sumWarps(sum);
  if (threadIdx.x < 32 && at < quads) gradient[at] += sum;
}

// update is nn.Step.Apply.
KERNEL(Threads, 1) update(float *params, float *velocity, float *variance, const float *gradient, int count, bool adamW, float rate,
                          float momentum, float weightDecay, float fixVelocity, float fixDeviation, float varianceDecay,
                          float varianceGain, float epsilon) {
  int i = blockIdx.x * Threads + threadIdx.x;
  if (i >= count) return;
  float g = gradient[i], mean = velocity[i] = momentum * velocity[i] + (adamW ? 1 - momentum : 1) * g;
  if (!adamW) {
    params[i] -= rate * (g + momentum * mean);
    return;
  }
  float square = variance[i] = varianceDecay * variance[i] + varianceGain * g * g;
  params[i] -= rate * (weightDecay * params[i] + mean * fixVelocity / (__builtin_sqrtf(square) * fixDeviation + epsilon));
}
