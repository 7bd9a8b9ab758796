// Tiled matrix products for every architecture. A block streams slices of its two panels through shared memory, three
// deep, while a core multiplies them in registers.

#include "tiles.h"

namespace gpuward::kernels {
namespace {

// Slices of float or double panels: 64 bytes of each row. The padding keeps a warp's reads in different banks.
template <class T>
struct WordSlices {
  static constexpr U32 kDepth = 64 / sizeof(T);
  static constexpr U32 kStride = kPanelRows + 4;
  static constexpr U32 kBytes = kDepth * kStride * sizeof(T);

  static DEVICE void copy(char* to, Address matrix, U32 row, U32 column, U32 depth) {
    constexpr U32 kPerPiece = 16 / sizeof(T);
    const Address from = matrix + packed_index(row, column, depth) * sizeof(T);
    UNROLLED for (U32 round = 0; round < kDepth * kPanelRows / kPerPiece / kWordTile.threads; ++round) {
      const U32 element = (round * kWordTile.threads + thread_index()) * kPerPiece;
      start_copy(to + (element / kPanelRows * kStride + element % kPanelRows) * sizeof(T), from + element * sizeof(T));
    }
  }
};

// The ordinary floating-point units: each thread has 8 by 8 of the tile, in runs of 16 bytes.
template <class T>
struct PlainCore : WordSlices<T> {
  static constexpr U32 kRun = 16 / sizeof(T);
  static constexpr U32 kRuns = 8 / kRun;
  using Values = Run<T, kRun>;

  // A warp is 4 threads down and 8 across, which makes for the fewest reads of shared memory.
  U32 down = (thread_index() / 64 * 4 + thread_index() % 32 / 8) * kRun;
  U32 across = (thread_index() / 32 % 2 * 8 + thread_index() % 8) * kRun;
  T sums[8][8] = {};

  static DEVICE void load(Values (&into)[kRuns], const char* slice, U32 column, U32 first) {
    const T* values = reinterpret_cast<const T*>(slice) + column * WordSlices<T>::kStride + first;
    UNROLLED for (U32 i = 0; i < kRuns; ++i) into[i] = *reinterpret_cast<const Values*>(values + i * 16 * kRun);
  }

  DEVICE void multiply(const char* a_slice, const char* b_slice) {
    UNROLLED for (U32 k = 0; k < WordSlices<T>::kDepth; ++k) {
      Values a[kRuns];
      Values b[kRuns];
      load(a, a_slice, k, down);
      load(b, b_slice, k, across);
      UNROLLED for (U32 i = 0; i < 8; ++i) {
        UNROLLED for (U32 j = 0; j < 8; ++j) {
          sums[i][j] = multiply_add(a[i / kRun].values[i % kRun], b[j / kRun].values[j % kRun], sums[i][j]);
        }
      }
    }
  }

  DEVICE void store(const Product& product, Tile tile) const {
    UNROLLED for (U32 i = 0; i < 8; ++i) {
      UNROLLED for (U32 run = 0; run < kRuns; ++run) {
        Values values;
        UNROLLED for (U32 j = 0; j < kRun; ++j) values.values[j] = sums[i][run * kRun + j];
        const U32 row = tile.row + i / kRun * 16 * kRun + down + i % kRun;
        *global<Values>(result_at<T>(product, row, tile.column + run * 16 * kRun + across)) = values;
      }
    }
  }
};

#if GPUWARD_SM >= 80
// FP64 tensor cores: each warp has 64 by 32 of the tile.
struct DoubleTensorCore : WordSlices<double> {
  U32 down = thread_index() / 128 * 64;
  U32 across = thread_index() / 32 % 4 * 32;
  double sums[4][4][4] = {};

  DEVICE void multiply(const char* a_slice, const char* b_slice) {
    UNROLLED for (U32 k = 0; k < kDepth; k += 4) {
      const double* a_values = reinterpret_cast<const double*>(a_slice) + k * kStride + down;
      const double* b_values = reinterpret_cast<const double*>(b_slice) + k * kStride + across;
      DoubleFragment a[8];
      DoubleFragment b[4];
      UNROLLED for (U32 i = 0; i < 8; ++i) load_rows(a[i], a_values + 8 * i, kStride);
      UNROLLED for (U32 j = 0; j < 4; ++j) load_rows(b[j], b_values + 8 * j, kStride);
      UNROLLED for (U32 i = 0; i < 4; ++i) {
        UNROLLED for (U32 j = 0; j < 4; ++j) multiply_add(a[2 * i], a[2 * i + 1], b[j], sums[i][j]);
      }
    }
  }

  DEVICE void store(const Product& product, Tile tile) const {
    UNROLLED for (U32 i = 0; i < 4; ++i) {
      UNROLLED for (U32 j = 0; j < 4; ++j) {
        store_16_by_8(product, tile.row + down + 16 * i, tile.column + across + 8 * j, sums[i][j]);
      }
    }
  }
};
#endif

// FP16 tensor cores with FP32 sums: each warp has 64 by 64 of the tile.
struct HalfTensorCore {
  static constexpr U32 kDepth = 32;
  static constexpr U32 kStride = kDepth + 8;
  static constexpr U32 kBytes = kPanelRows * kStride * 2;

  U32 down = thread_index() / 64 * 64;
  U32 across = thread_index() / 32 % 2 * 64;
  float sums[4][4][8] = {};

  static DEVICE void copy(char* to, Address matrix, U32 row, U32 column, U32 depth) {
    constexpr U32 kRowsAtOnce = kHalfTile.threads / 4;
    const U32 first = thread_index() / 4;
    const U32 along = thread_index() % 4 * 8;
    const Address from = matrix + packed_half_index(row + first, column + along, depth) * 2;
    UNROLLED for (U32 rows = 0; rows < kPanelRows; rows += kRowsAtOnce) {
      start_copy(to + ((first + rows) * kStride + along) * 2, from + rows * kHalfSlice * 2);
    }
  }

  DEVICE void multiply(const char* a_slice, const char* b_slice) {
    UNROLLED for (U32 k = 0; k < kDepth; k += 16) {
      HalfFragment b[4];
      UNROLLED for (U32 j = 0; j < 4; ++j) load_right(b[j], b_slice + ((across + 16 * j) * kStride + k) * 2, kStride);
      UNROLLED for (U32 i = 0; i < 4; ++i) {
        HalfFragment a;  // NOLINT(*-member-init): filled by the next line
        load_left(a, a_slice + ((down + 16 * i) * kStride + k) * 2, kStride);
        UNROLLED for (U32 j = 0; j < 4; ++j) multiply_add(a, b[j], sums[i][j]);
      }
    }
  }

  DEVICE void store(const Product& product, Tile tile) const {
    UNROLLED for (U32 i = 0; i < 4; ++i) {
      UNROLLED for (U32 j = 0; j < 4; ++j) {
        store_sums(result_at<float>(product, tile.row + down + 16 * i, tile.column + across + 16 * j), product.side,
                   sums[i][j]);
      }
    }
  }
};

template <class Core, U32 kSharedBytes>
DEVICE void multiply_tile(const Product& product) {
  constexpr U32 kStages = 3;
  constexpr U32 kStageBytes = 2 * Core::kBytes;
  static_assert(kStages * kStageBytes == kSharedBytes);
  const Tile tile = own_tile(product, kPanelRows);
  const U32 slices = product.depth / Core::kDepth;
  Core core;

  // The copies run two slices ahead of the arithmetic.
  for (U32 next = 0, stage = 0; next < slices + kStages - 1; ++next) {
    await_all_but_one_copy_group();
    sync_block();
    if (next < slices) {
      char* to = shared_memory() + stage * kStageBytes;
      Core::copy(to, product.a, tile.row, next * Core::kDepth, product.depth);
      Core::copy(to + Core::kBytes, product.b, tile.column, next * Core::kDepth, product.depth);
    }
    end_copy_group();
    stage = stage + 1 == kStages ? 0 : stage + 1;
    const char* oldest = shared_memory() + stage * kStageBytes;
    if (next >= kStages - 1) core.multiply(oldest, oldest + Core::kBytes);
  }
  core.store(product, tile);
}

}  // namespace

KERNEL(kWordTile.threads, 2) product_fp32(const Product product) {
  multiply_tile<PlainCore<float>, kWordTile.shared_bytes>(product);
}

KERNEL(kWordTile.threads, 1) product_fp64(const Product product) {
  multiply_tile<PlainCore<double>, kWordTile.shared_bytes>(product);
}

#if GPUWARD_SM >= 80
KERNEL(kWordTile.threads, 1) product_fp64_tensor(const Product product) {
  multiply_tile<DoubleTensorCore, kWordTile.shared_bytes>(product);
}
#endif

KERNEL(kHalfTile.threads, 2) product_fp16_tensor(const Product product) {
  multiply_tile<HalfTensorCore, kHalfTile.shared_bytes>(product);
}

}  // namespace gpuward::kernels
