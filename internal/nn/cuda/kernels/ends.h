// The first and the last layer, which are too small for the tensor cores to matter.

// first is the first convolution and its activation. A thread takes four rows of eight channels.
KERNEL(Threads, 1) first(Octet *y, const signed char *x, const Floats *params, int rows, float unit) {
  int i = blockIdx.x * Threads + threadIdx.x, row = Margin + i / 4 * 4, octet = i % 4;
  if (row >= rows - Margin) return;
  float window[Taps + 3];
  UNROLLED(int j = 0; j < Taps + 3; j++) window[j] = x[row - Lead + j] * unit;
  Floats sums[4];
  UNROLLED(int r = 0; r < 4; r++) sums[r] = params[4 * Taps + octet];
  UNROLLED(int tap = 0; tap < Taps; tap++) {
    Floats weights = params[4 * tap + octet];
    UNROLLED(int r = 0; r < 4; r++) sums[r] += window[r + tap] * weights;
  }
  UNROLLED(int r = 0; r < 4; r++) y[4 * (row + r) + octet] = narrow(activate(sums[r], ELU));
}

// firstGradient is convolveGradient for the first convolution. A lane takes one channel.
KERNEL(Threads, 1) firstGradient(float *shares, const signed char *x, const unsigned short *gradient, int rows, float unit) {
  int lane = threadIdx.x % 32, warp = blockIdx.x * Warps + threadIdx.x / 32;
  Floats weights = 0;
  float bias = 0;
  _Pragma("unroll 2") for (int row = Margin + 4 * warp; row < rows - Margin; row += 4 * Warps * gridDim.x) {
    UNROLLED(int r = 0; r < 4; r++) {
      float g = asFloat(gradient[32 * (row + r) + lane] << 16);
      UNROLLED(int tap = 0; tap < Taps; tap++) weights[tap] += g * x[row - Lead + r + tap];
      bias += g;
    }
  }
  weights = sumWarps(weights) * unit;
  bias = sumWarps(bias);
  if (threadIdx.x >= 32) return;
  float *share = shares + blockIdx.x * (Taps + 1) * 32 + lane;
  UNROLLED(int tap = 0; tap < Taps; tap++) share[32 * tap] = weights[tap];
  share[32 * Taps] = bias;
}

// dense works out four inputs' vectors in each block. A lane takes two of their values.
KERNEL(Threads, 1) dense(Pair *vectors, const Octet *x, const Pair *params, int count) {
  int lane = threadIdx.x % 32, first = 4 * blockIdx.x;
  Floats sums = 0;
  _Pragma("unroll 4") for (int k = 0; k < DenseSize / 8; k += Warps) {
    int octet = k + threadIdx.x / 32;
    Pair weights[8];
    UNROLLED(int c = 0; c < 8; c++) weights[c] = params[32 * (8 * octet + c) + lane];
    UNROLLED(int i = 0; i < 4; i++) {
      Floats values = widen(x[min(first + i, count - 1) * (DenseSize / 8) + octet]);
      UNROLLED(int c = 0; c < 8; c++) UNROLLED(int j = 0; j < 2; j++) sums[2 * i + j] = __builtin_fmaf(values[c], weights[c][j], sums[2 * i + j]);
    }
  }
  sums = sumWarps(sums);
  UNROLLED(int i = 0; i < 4; i++) {
    if (threadIdx.x < 32 && first + i < count) vectors[32 * (first + i) + lane] = Pair{sums[2 * i], sums[2 * i + 1]} + params[32 * DenseSize + lane];
  }
}

// denseBack takes the vectors' gradient back through the dense layer. A thread takes one value of
// every few inputs.
KERNEL(Threads, 1) denseBack(unsigned short *before, const Quad *after, const Quad *params, int count) {
  int k = blockIdx.x * Threads + threadIdx.x;
  Quad weights[VectorSize / 4];
  UNROLLED(int j = 0; j < VectorSize / 4; j++) weights[j] = params[k * (VectorSize / 4) + j];
  for (int i = blockIdx.y; i < count; i += gridDim.y) {
    Quad sum = 0;
    UNROLLED(int j = 0; j < VectorSize / 4; j++) sum += weights[j] * after[i * (VectorSize / 4) + j];
    before[i * DenseSize + k] = narrow(sum[0] + sum[1] + sum[2] + sum[3], 0);
  }
}

// denseGradient adds to the gradient of the dense layer's parameters. The biases are the weights of
// one more value, which is always 1.
KERNEL(Threads, 1) denseGradient(Quad *gradient, const unsigned short *x, const Quad *after, int count) {
  int at = blockIdx.x * Threads + threadIdx.x, k = at / (VectorSize / 4), j = at % (VectorSize / 4);
  if (k > DenseSize) return;
  Quad sum = gradient[at];
  _Pragma("unroll 16") for (int i = 0; i < count; i++) {
    float value = asFloat(x[i * DenseSize + min(k, DenseSize - 1)] << 16);
    sum += (k < DenseSize ? value : 1) * after[i * (VectorSize / 4) + j];
  }
  gradient[at] = sum;
}
