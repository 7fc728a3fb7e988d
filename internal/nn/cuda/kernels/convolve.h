// The convolutions but the first, on the tensor cores. A block of four warps takes TileRows rows,
// and 32 channels on each side. It fetches each row once for all eight taps.
constexpr int TileRows = 256, TileThreads = 128;
constexpr int TileWeights = Taps * 32 * 32 / 8;  // in octets

// fetchRows starts to copy 32 channels of some rows. place says where each row goes.
template <int count, class Place>
DEVICE void fetchRows(Octet *dst, Place place, const Octet *src, int first, int rows, int channels) {
  UNROLLED(int i = 0; i < 4 * count; i += TileThreads) {
    int r = (i + threadIdx.x) / 4, octet = threadIdx.x % 4;
    bool exists = unsigned(first + r) < rows;
    if (i + TileThreads <= 4 * count || r < count) {
      fetch(dst + place(r) + octet, src + (exists ? (first + r) * (channels / 8) + octet : 0), exists);
    }
  }
}

// arrange rounds a layer's weights, and orders them as convolve's lanes read them: first for the way
// forward, then for the way back. Columns are dealt so that each lane's sums are eight neighbors.
KERNEL(Threads, 1) arrange(unsigned *arranged, const float *weights, int in, int out) {
  bool back = blockIdx.y;
  int i = blockIdx.x * Threads + threadIdx.x, depth = back ? out : in;
  int word = i % 4, lane = i / 4 % 32, half = i / 128 % 2, step = i / 256 % 2, tap = i / 512 % Taps, tile = i / (4 * TileWeights);
  int k = tile % (depth / 32) * 32 + 16 * step + 8 * (word % 2) + 2 * (lane % 4);
  int col = tile / (depth / 32) * 32 + 8 * (lane / 8) + 4 * half + 2 * (word / 2) + lane / 4 % 2;
  const float *w = back ? weights + ((Taps - 1 - tap) * in + col) * out + k : weights + (tap * in + k) * out + col;
  arranged[back * gridDim.x * Threads + i] = narrow(w[0], w[back ? 1 : out]);
}

// convolve runs a layer forward, with biases, or takes a gradient back through it, without. Going
// back, it goes on through the activation that gave the layer's input, which it finds in gate.
KERNEL(TileThreads, 3) convolve(Octet *y, const Octet *x, const Octet *weights, const Floats *biases, const Octet *gate,
                                int rows, int in, int out, Activation activation) {
  // A matrix takes every fourth row, so that 11 of them serve 4 positions under 8 taps.
  // The gap after four rows keeps those of one matrix in different banks.
  auto place = [](int row) { return 4 * row + row / 4; };
  SHARED Octet inputs[17 * (TileRows + Taps) / 4], factors[TileWeights];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int cols = blockIdx.x % (out / 32), first = blockIdx.x / (out / 32) * TileRows;
  weights += cols * (in / 32) * TileWeights + threadIdx.x;

  float sums[4][4][4] = {};
  for (int chunk = 0; chunk < in / 32; chunk++) {
    fetchRows<TileRows + Taps>(inputs, place, x + 4 * chunk, first - (biases ? Lead : Taps - 1 - Lead), rows, in);
    UNROLLED(int i = 0; i < TileWeights; i += TileThreads) fetch(factors + i + threadIdx.x, weights + chunk * TileWeights + i);
    awaitFetches();
    UNROLLED(int step = 0; step < 2; step++) {
      const Octet *own = inputs + place(64 * warp + 4 * (lane % 16)) + 2 * step + lane / 16;
      Octet a[Taps + 3];
      UNROLLED(int i = 0; i < 3; i++) a[i] = loadMatrices<false>(own + place(i));
      UNROLLED(int tap = 0; tap < Taps; tap++) {
        a[tap + 3] = loadMatrices<false>(own + place(tap + 3));
        UNROLLED(int half = 0; half < 2; half++) {
          Octet b = factors[128 * tap + 64 * step + 32 * half + lane];
          UNROLLED(int i = 0; i < 4; i++) multiplyAdd(sums[i] + 2 * half, a[tap + i], b);
        }
      }
    }
    __syncthreads();
  }

  int octet = 4 * cols + lane % 4;
  Floats bias = biases ? biases[octet] : 0;
  UNROLLED(int r = 0; r < 8; r++) {
    int row = first + 64 * warp + 32 * (r / 4) + 4 * (lane / 4) + r % 4, at = row * (out / 8) + octet;
    Floats sum;
    UNROLLED(int c = 0; c < 8; c++) sum[c] = sums[r % 4][c / 2][2 * (r / 4) + c % 2];
    if (row < rows) y[at] = narrow(gate ? sum * slopes(widen(gate[at]), activation) : activate(sum + bias, activation));
  }
}

// convolveGradient works out the gradient of a layer's parameters over one share of the rows.
// Each warp takes two taps.
KERNEL(TileThreads, 3) convolveGradient(float *shares, const Octet *x, const Octet *gradient, int rows, int in, int out) {
  auto place = [](int row) { return 5 * row; };
  SHARED Octet inputs[5 * (TileRows + Taps)], gradients[5 * TileRows];
  int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
  int ins = blockIdx.x / (out / 32), outs = blockIdx.x % (out / 32);
  bool doesBiases = ins == 0 && warp == 0;
  const Octet ones = 0x3f803f80;

  float sums[2][2][4][4] = {}, biases[4][4] = {};
  for (int first = blockIdx.y * TileRows; first < rows; first += gridDim.y * TileRows) {
    fetchRows<TileRows + Taps>(inputs, place, x + 4 * ins, first - Lead, rows, in);
    fetchRows<TileRows>(gradients, place, gradient + 4 * outs, first, rows, out);
    awaitFetches();
    _Pragma("unroll 4") for (int row = 0; row < TileRows; row += 16) {
      Octet b[2];
      UNROLLED(int half = 0; half < 2; half++) b[half] = loadMatrices<true>(gradients + place(row + lane % 16) + 2 * half + lane / 16);
      UNROLLED(int tap = 0; tap < 2; tap++) UNROLLED(int m = 0; m < 2; m++) {
        Octet a = loadMatrices<true>(inputs + place(row + 2 * warp + tap + 8 * (lane / 16) + lane % 8) + 2 * m + lane / 8 % 2);
        UNROLLED(int half = 0; half < 2; half++) multiplyAdd(sums[tap][m] + 2 * half, a, b[half]);
      }
      if (doesBiases) {
        UNROLLED(int half = 0; half < 2; half++) multiplyAdd(biases + 2 * half, ones, b[half]);
      }
    }
    __syncthreads();
  }

  float *share = shares + blockIdx.y * (Taps * in + 1) * out + 32 * outs + 2 * (lane % 4);
  UNROLLED(int n = 0; n < 4; n++) {
    UNROLLED(int tap = 0; tap < 2; tap++) UNROLLED(int r = 0; r < 4; r++) {
      const float *sum = sums[tap][r / 2][n] + 2 * (r % 2);
      *(Pair *)(share + ((2 * warp + tap) * in + 32 * ins + 8 * r + lane / 4) * out + 8 * n) = {sum[0], sum[1]};
    }
    if (doesBiases && lane < 4) *(Pair *)(share + Taps * in * out + 8 * n) = {biases[n][0], biases[n][1]};
  }
}
