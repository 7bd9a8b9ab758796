#pragma once

// What the host and the kernels agree on. Freestanding: the GPU's compiler has no standard library.

namespace gpuward::kernels {

using U32 = unsigned;
using U64 = unsigned long long;
using Address = U64;  // on the device

// A value for every 64-bit word of memory, which either side can work out and so need not store.
struct Pattern {
  enum class Source : U32 { position, random };

  Source source = Source::position;
  U64 keep = ~0ULL;  // the source's bits that are used; with none, the pattern is a constant
  U64 flip = 0;
  U64 seed = 0;
  // A random word is the sum of those of `terms` neighbours on a ring, as in an all-reduce.
  U32 first_term = 0;
  U32 terms = 1;
  U32 ring = 1;
};

// The finaliser of SplitMix64.
constexpr U64 scramble(U64 value) {
  value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9ULL;
  value = (value ^ value >> 27) * 0x94d049bb133111ebULL;
  return value ^ value >> 31;
}

constexpr U64 word_of(const Pattern& pattern, U64 byte_offset) {
  U64 word = byte_offset;
  if (pattern.source == Pattern::Source::random) {
    word = 0;
    U32 term = pattern.first_term;
    for (U32 left = pattern.terms; left > 0; --left) {
      word += scramble((byte_offset ^ pattern.seed) + (U64{term} << 48));
      term = term + 1 == pattern.ring ? 0 : term + 1;
    }
  }
  return (word & pattern.keep) ^ pattern.flip;
}

// Where kernels note the words that were not as expected.
struct Mismatches {
  struct Word {
    Address address;
    U64 offset;
    U64 expected;
    U64 actual;
  };
  static constexpr U32 kKept = 8;
  static constexpr U64 kMostCounted = 1'000'000;  // counting billions would take so long as to pass for a hang

  U64 count;
  U64 differing_bits;
  Word first[kKept];
};

// A block of the memory kernels covers one span, in 16-byte accesses with four in flight for each thread.
constexpr U32 kSpanThreads = 256;
constexpr U32 kSpanBytes = kSpanThreads * 4 * 16;

// One pass over memory, which checks one pattern, writes another, or does both.
struct Sweep {
  Address memory = 0;
  U64 offset = 0;          // of `memory` in the patterns
  Address mismatches = 0;  // 0 checks nothing
  Pattern expected;
  Pattern written;
  bool writes = false;
  bool descending = false;
};

// For `compare_and_clear`, which spoils `target` so that a kernel that writes nothing cannot pass next time, and `add`.
struct TwoBuffers {
  Address target = 0;
  Address source = 0;
  Address mismatches = 0;
};

// C = A * transpose(B). C is square and row-major; A and B have `side` rows of `depth`, packed in panels of rows.
struct Product {
  Address a = 0;
  Address b = 0;
  Address c = 0;
  U32 side = 0;      // a multiple of 256
  U32 depth = 0;     // a multiple of 256
  U32 rotation = 0;  // moves each tile to another multiprocessor, so that a faulty one disagrees with the rest
};

constexpr U32 kPanelRows = 128;
constexpr U32 kHalfSlice = 64;  // halves in a 128-byte line

// A panel of floats or doubles is stored column by column.
constexpr U64 packed_index(U32 row, U32 column, U32 depth) {
  return (U64{row / kPanelRows} * depth + column) * kPanelRows + row % kPanelRows;
}

// A panel of halves is stored in slices, a line for each row, with the 16-byte pieces of each line shuffled as Hopper's
// tensor cores expect them ("128-byte swizzle"). A slice can then go to shared memory in one copy.
constexpr U64 packed_half_index(U32 row, U32 column, U32 depth) {
  const U64 slice = U64{row / kPanelRows} * (depth / kHalfSlice) + column / kHalfSlice;
  return (slice * kPanelRows + row % kPanelRows) * kHalfSlice + ((column % kHalfSlice) ^ (row % 8 * 8));
}

// Only for normal numbers, which is all that the tests use.
constexpr float half_to_float(U32 bits) {
  return __builtin_bit_cast(float, (bits & 0x8000) << 16 | (((bits & 0x7fff) << 13) + (112U << 23)));
}

// How a matrix kernel is launched: a block for each tile of kPanelRows rows.
struct TileShape {
  U32 columns;
  U32 threads;
  U32 shared_bytes;
};
constexpr TileShape kWordTile{128, 256, 3 * 2 * 132 * 64};
constexpr TileShape kHalfTile{128, 128, 3 * 2 * 128 * 80};
constexpr TileShape kHopperTile{256, 288, 4 * 3 * 128 * 128 + 2048};

}  // namespace gpuward::kernels
