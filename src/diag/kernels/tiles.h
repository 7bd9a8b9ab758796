#pragma once

namespace gpuward::kernels {

// The corner of this block's part of C.
struct Tile {
  U32 row;
  U32 column;
};

// Blocks that run together walk down a band of 16 panels, so that they share their operands in the L2 cache.
DEVICE Tile own_tile(const Product& product, U32 tile_columns) {
  constexpr U32 kBand = 16;
  const U32 down = product.side / kPanelRows;
  const U32 across = product.side / tile_columns;
  const U32 tile = (block_index() + product.rotation) % block_count();
  const U32 band_start = tile / (kBand * across) * kBand;
  const U32 band_rows = down - band_start < kBand ? down - band_start : kBand;
  const U32 in_band = tile % (kBand * across);
  return {(band_start + in_band % band_rows) * kPanelRows, in_band / band_rows * tile_columns};
}

template <class T>
DEVICE Address result_at(const Product& product, U32 row, U32 column) {
  return product.c + (U64{row} * product.side + column) * sizeof(T);
}

template <class T, U32 kCount>
struct alignas(sizeof(T) * kCount) Run {
  T values[kCount];
};

// Stores a warp's 16 by 8 product, as the tensor cores lay it out.
template <class T>
DEVICE void store_16_by_8(const Product& product, U32 row, U32 column, const T* sums) {
  const U32 lane = thread_index() % 32;
  UNROLLED for (U32 half = 0; half < 2; ++half) {
    *global<Run<T, 2>>(result_at<T>(product, row + lane / 4 + 8 * half, column + lane % 4 * 2)) = {
        {sums[2 * half], sums[2 * half + 1]}};
  }
}

}  // namespace gpuward::kernels
