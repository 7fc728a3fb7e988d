// The steps that go by a pack's spans; see nn.Pack. The first span is the all-zero input.

// mend fills one span's spare rows in each block. Without borrowing, all of them get the padding.
KERNEL(Threads, 1) mend(Octet *values, const Span *spans, int channels, int length, int lead, int spread,
                        int margin, float padding, bool borrowing) {
  Span span = spans[blockIdx.x];
  int width = channels / 8, live = min(span.live + spread, length), borrowed = borrowing ? min(span.rows - lead, length) : 0;
  int end = span.rows + (blockIdx.x == gridDim.x - 1 ? margin : 0);
  Octet outside = narrow(padding, padding);
  for (int i = live * width + threadIdx.x; i < end * width; i += Threads) {
    values[span.start * width + i] = i < borrowed * width ? values[margin * width + i] : outside;
  }
  if (blockIdx.x == 0 && threadIdx.x < margin * width) values[threadIdx.x] = outside;
}

// repay adds to one row of the all-zero input, in each block, the gradients of those who borrowed it.
KERNEL(Threads, 1) repay(Octet *gradient, const Span *spans, int count, int channels, int lead, int spread) {
  int row = blockIdx.x, lane = threadIdx.x % 32, warp = threadIdx.x / 32, width = channels / 8;
  Floats sum = 0;
  for (int first = warp; first < count; first += Threads) {
    Span span = spans[min(first + Warps * lane, count - 1)];
    bool borrowed = first + Warps * lane < count && row >= span.live + spread && row < span.rows - lead;
    for (unsigned debtors = __nvvm_vote_ballot_sync(~0u, borrowed); debtors; debtors &= debtors - 1) {
      int start = __nvvm_shfl_sync_idx_i32(~0u, span.start, __builtin_ctz(debtors), 31);
      if (lane < width) sum += widen(gradient[(start + row) * width + lane]);
    }
  }
  sum = sumWarps(sum);
  Octet *own = gradient + (spans[0].start + row) * width + lane;
  if (threadIdx.x < width) *own = narrow(widen(*own) + sum);
}

// Dropped is the tag of a value that dropout removed. Any other tag is the row of its window that it came from.
constexpr unsigned Dropped = Taps;

DEVICE unsigned long splitMix(unsigned long seed, unsigned long n) {
  unsigned long x = seed + (n + 1) * 0x9e3779b97f4a7c15;
  x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
  x = (x ^ x >> 27) * 0x94d049bb133111eb;
  return x ^ x >> 31;
}

// pool is a block's pool, activation and, if dropBelow is set, dropout as in nn.Drop.
// A thread takes one octet, and leaves its tags in one word if they are wanted.
KERNEL(Threads, 1) pool(Octet *y, unsigned *tags, const Octet *x, const Span *before, const Span *after, int channels, int lead,
                        Activation activation, int dropBelow, float keepScale, unsigned long seed, int firstOwner, int block) {
  int width = channels / 8, i = blockIdx.y * Threads + threadIdx.x;
  Span span = after[blockIdx.x];
  if (i >= span.live * width) return;
  const Octet *window = x + (before[blockIdx.x].start - lead + Stride * (i / width)) * width + i % width;
  Floats largest = widen(window[0]);
  UNROLLED(int tap = 1; tap < Taps; tap++) {
    Floats row = widen(window[tap * width]);
    UNROLLED(int c = 0; c < 8; c++) largest[c] = __builtin_fmaxf(largest[c], asFloat(asBits(row[c]) | tap));
  }
  unsigned sources = 0;
  UNROLLED(int c = 0; c < 8; c++) sources |= asBits(largest[c]) % Taps << 4 * c;
  UNROLLED(int c = 0; c < 8; c++) largest[c] = asFloat(asBits(largest[c]) & -Taps);
  largest = activate(largest, activation);
  if (dropBelow) {
    unsigned long owner = blockIdx.x ? firstOwner + blockIdx.x - 1 : 0;
    UNROLLED(int c = 0; c < 8; c++) {
      bool dropped = (unsigned short)(splitMix(seed, (owner << 22 | block << 20) + 2 * i + c / 4) >> 16 * (c % 4)) < dropBelow;
      largest[c] = dropped ? 0 : largest[c] * keepScale;
      sources |= dropped * Dropped << 4 * c;
    }
  }
  y[span.start * width + i] = narrow(largest);
  if (tags) tags[span.start * width + i] = sources;
}

// unpool takes a gradient back through pool. A thread takes one octet of four rows, which are the
// first half of one window and the second half of the window before.
KERNEL(Threads, 1) unpool(Octet *gradient, const Octet *pooledGradient, const Octet *y, const unsigned *tags, const Span *before,
                          const Span *after, int channels, int lead, Activation activation, float keepScale) {
  int width = channels / 8, i = blockIdx.y * Threads + threadIdx.x;
  Span span = before[blockIdx.x], pooled = after[blockIdx.x];
  if (i >= span.rows / Stride * width) return;
  Floats rows[Stride] = {};
  UNROLLED(int half = 0; half < 2; half++) {
    int own = i - half * width, at = pooled.start * width + own;
    if (own < 0 || own >= pooled.live * width) continue;
    Floats g = widen(pooledGradient[at]) * slopes(widen(y[at]) * (1 / keepScale), activation) * keepScale;
    unsigned sources = tags[at];
    UNROLLED(int r = 0; r < Stride; r++) UNROLLED(int c = 0; c < 8; c++) {
      if ((sources >> 4 * c & 15) == Stride * half + r) rows[r][c] += g[c];
    }
  }
  UNROLLED(int r = 0; r < Stride; r++) gradient[(span.start - lead + Stride * (i / width) + r) * width + i % width] = narrow(rows[r]);
}
