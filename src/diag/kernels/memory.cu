// Kernels that stream through memory: patterns, comparison, and the sum for an all-reduce.

namespace gpuward::kernels {
namespace {

using Piece = U64 __attribute__((vector_size(16)));
constexpr U32 kPieces = kSpanBytes / kSpanThreads / sizeof(Piece);

// Neighbouring threads take neighbouring pieces, so each access of a warp is one run of 512 bytes.
DEVICE U64 piece_offset(U32 span, U32 piece) {
  return U64{span} * kSpanBytes + (piece * kSpanThreads + thread_index()) * sizeof(Piece);
}

DEVICE void load_pieces(Address memory, U32 span, Piece (&pieces)[kPieces]) {
  UNROLLED for (U32 i = 0; i < kPieces; ++i) pieces[i] = *global<Piece>(memory + piece_offset(span, i));
}

DEVICE Piece piece_of(const Pattern& pattern, U64 offset) {
  return Piece{word_of(pattern, offset), word_of(pattern, offset + sizeof(U64))};
}

DEVICE void note(Address mismatches, const Mismatches::Word& word) {
  Mismatches& all = *global<Mismatches>(mismatches);
  if (*static_cast<volatile U64*>(&all.count) >= Mismatches::kMostCounted) return;
  atomic_or(&all.differing_bits, word.expected ^ word.actual);
  if (const U64 slot = atomic_add(&all.count, 1); slot < Mismatches::kKept) all.first[slot] = word;
}

DEVICE void check(Address mismatches, Address address, U64 offset, Piece expected, Piece actual) {
  if (((expected[0] ^ actual[0]) | (expected[1] ^ actual[1])) == 0) return;
  UNROLLED for (U32 i = 0; i < 2; ++i) {
    if (expected[i] != actual[i]) note(mismatches, {address + 8 * i, offset + 8 * i, expected[i], actual[i]});
  }
}

}  // namespace

KERNEL(kSpanThreads, 4) sweep(const Sweep pass) {
  const U32 span = pass.descending ? block_count() - 1 - block_index() : block_index();
  if (pass.mismatches != 0) {
    Piece pieces[kPieces];
    load_pieces(pass.memory, span, pieces);
    UNROLLED for (U32 i = 0; i < kPieces; ++i) {
      const U64 at = piece_offset(span, i);
      check(pass.mismatches, pass.memory + at, pass.offset + at, piece_of(pass.expected, pass.offset + at), pieces[i]);
    }
  }
  if (!pass.writes) return;
  UNROLLED for (U32 i = 0; i < kPieces; ++i) {
    const U64 at = piece_offset(span, i);
    *global<Piece>(pass.memory + at) = piece_of(pass.written, pass.offset + at);
  }
}

KERNEL(kSpanThreads, 4) compare_and_clear(const TwoBuffers buffers) {
  Piece actual[kPieces];
  Piece expected[kPieces];
  load_pieces(buffers.target, block_index(), actual);
  load_pieces(buffers.source, block_index(), expected);
  UNROLLED for (U32 i = 0; i < kPieces; ++i) {
    const U64 at = piece_offset(block_index(), i);
    *global<Piece>(buffers.target + at) = ~expected[i];
    check(buffers.mismatches, buffers.target + at, at, expected[i], actual[i]);
  }
}

KERNEL(kSpanThreads, 4) add(const TwoBuffers buffers) {
  Piece sums[kPieces];
  Piece terms[kPieces];
  load_pieces(buffers.target, block_index(), sums);
  load_pieces(buffers.source, block_index(), terms);
  UNROLLED for (U32 i = 0; i < kPieces; ++i) {
    *global<Piece>(buffers.target + piece_offset(block_index(), i)) = sums[i] + terms[i];
  }
}

}  // namespace gpuward::kernels
