// The FP16 product for Hopper, whose tensor cores reach their speed only through warpgroup instructions. One thread
// feeds a ring of stages with bulk copies; two warpgroups multiply 64 by 256 each.

#include "tiles.h"

namespace gpuward::kernels {
namespace {

constexpr U32 kRingStages = 4;
constexpr U32 kLineBytes = kHalfSlice * 2;
constexpr U32 kSliceBytes = kPanelRows * kLineBytes;
constexpr U32 kGroupThreads = 128;
constexpr U32 kGroups = 2;

struct Ring {
  char slices[kRingStages][3][kSliceBytes];  // one of A and two of B, aligned to 1024 bytes for the swizzle
  Barrier filled[kRingStages];
  Barrier emptied[kRingStages];
};
static_assert(sizeof(Ring) <= kHopperTile.shared_bytes);

DEVICE void feed(const Product& product, Tile tile, Ring& ring) {
  for (U32 slice = 0; slice < product.depth / kHalfSlice; ++slice) {
    const U32 stage = slice % kRingStages;
    if (slice >= kRingStages) await_phase(ring.emptied[stage], (slice / kRingStages - 1) % 2);
    arrive_and_promise(ring.filled[stage], 3 * kSliceBytes);
    UNROLLED for (U32 i = 0; i < 3; ++i) {
      const U32 row = i == 0 ? tile.row : tile.column + (i - 1) * kPanelRows;
      const Address from =
          (i == 0 ? product.a : product.b) + packed_half_index(row, slice * kHalfSlice, product.depth) * 2;
      start_bulk_copy(ring.slices[stage][i], from, kSliceBytes, ring.filled[stage]);
    }
  }
}

DEVICE void multiply(const Product& product, Tile tile, Ring& ring) {
  const U32 first_row = thread_index() / kGroupThreads * 64;
  float sums[128] = {};
  for (U32 slice = 0; slice < product.depth / kHalfSlice; ++slice) {
    const U32 stage = slice % kRingStages;
    await_phase(ring.filled[stage], slice / kRingStages % 2);
    begin_warpgroup_products();
    UNROLLED for (U32 along = 0; along < kLineBytes; along += 32) {
      start_warpgroup_product(ring.slices[stage][0] + first_row * kLineBytes + along, ring.slices[stage][1] + along,
                              sums);
    }
    await_earlier_warpgroup_products();
    if (slice > 0) arrive(ring.emptied[(slice - 1) % kRingStages]);
  }
  await_warpgroup_products(sums);
  UNROLLED for (U32 i = 0; i < 32; ++i) {
    store_16_by_8(product, tile.row + thread_index() / 32 * 16, tile.column + 8 * i, sums + 4 * i);
  }
}

}  // namespace

KERNEL(kHopperTile.threads, 1) product_fp16_hopper(const Product product) {
  Ring& ring = *reinterpret_cast<Ring*>(shared_memory());
  if (thread_index() < kRingStages) {
    set_up(ring.filled[thread_index()], 1);
    set_up(ring.emptied[thread_index()], kGroups * kGroupThreads);
  }
  sync_block();
  const Tile tile = own_tile(product, kHopperTile.columns);
  if (thread_index() < kGroups * kGroupThreads) {
    multiply(product, tile, ring);
  } else if (thread_index() == kGroups * kGroupThreads) {
    feed(product, tile, ring);
  }
}

}  // namespace gpuward::kernels
