#pragma once

// src/diag/kernels/primitives.h for the CPU. A fragment holds whatever its thread needs for its own sums, so no thread
// has to ask another.

#include <cstdint>
#include <cstring>
#include <utility>

#include "cuda/blocks.h"
#include "diag/kernels/arguments.h"

#define GPUWARD_SM 90
#define DEVICE inline
#define KERNEL(threads, blocks_per_sm) void
#define UNROLLED

namespace gpuward::kernels {

using stand_in::running;

inline U32 thread_index() {
  return running.thread;
}
inline U32 lane_index() {
  return running.thread % 32;
}
inline U32 block_index() {
  return running.block;
}
inline U32 block_count() {
  return running.blocks;
}
inline void sync_block() {
  const unsigned passed = running.barriers_passed;
  if (++running.at_barrier == running.threads) {
    running.at_barrier = 0;
    ++running.barriers_passed;
  }
  while (running.barriers_passed == passed) stand_in::yield();
}

template <class T>
T* global(Address address) {
  return reinterpret_cast<T*>(address);  // NOLINT(performance-no-int-to-ptr)
}
inline char* shared_memory() {
  return running.shared_memory.data();
}

inline U64 atomic_add(U64* target, U64 value) {
  return std::exchange(*target, *target + value);
}
inline void atomic_or(U64* target, U64 value) {
  *target |= value;
}

// The injected fault: one product in one launch is out by a thousandth.
template <class T>
T spoilt(T factor) {
  return running.spoils_next_product && std::exchange(running.spoils_next_product, false) ? factor * T(1.001) : factor;
}
template <class T>
T multiply_add(T a, T b, T sum) {
  return sum + spoilt(a) * b;
}

inline void start_copy(char* to, Address from) {
  std::memcpy(to, global<char>(from), 16);
}
inline void end_copy_group() {}
inline void await_all_but_one_copy_group() {}

using Sixteen = std::array<float, 16>;

inline void load_halves(float* into, const char* from, U32 count) {
  for (U32 i = 0; i < count; ++i) into[i] = half_to_float(reinterpret_cast<const std::uint16_t*>(from)[i]);
}
inline float dot(const Sixteen& a, const Sixteen& b) {
  float sum = spoilt(a[0]) * b[0];
  for (U32 k = 1; k < 16; ++k) sum += a[k] * b[k];
  return sum;
}

// Lane L has half of row L / 2.
struct HalfFragment {
  std::array<Sixteen, 8> rows;
};
inline void load_left(HalfFragment& into, const char* shared, U32 stride) {
  load_halves(into.rows[0].data(), shared + lane_index() / 2 * stride * 2, 16);
}
inline void load_right(HalfFragment& into, const char* shared, U32 stride) {
  for (U32 i = 0; i < 8; ++i) load_halves(into.rows[i].data(), shared + (lane_index() % 2 * 8 + i) * stride * 2, 16);
}
inline void multiply_add(const HalfFragment& a, const HalfFragment& b, float (&sums)[8]) {
  for (U32 i = 0; i < 8; ++i) sums[i] += dot(a.rows[0], b.rows[i]);
}
inline void store_sums(Address to, U32 stride, const float (&sums)[8]) {
  std::memcpy(global<float>(to) + lane_index() / 2 * stride + lane_index() % 2 * 8, sums, sizeof sums);
}

struct DoubleFragment {
  const double* first;
  U32 stride;
};
inline void load_rows(DoubleFragment& into, const double* shared, U32 stride) {
  into = {shared, stride};
}
inline void multiply_add(const DoubleFragment& top, const DoubleFragment& bottom, const DoubleFragment& b,
                         double (&sums)[4]) {
  for (U32 i = 0; i < 4; ++i) {
    const double* row = (i < 2 ? top : bottom).first + lane_index() / 4;
    const double* column = b.first + lane_index() % 4 * 2 + i % 2;
    for (U32 k = 0; k < 4; ++k) sums[i] = multiply_add(row[k * top.stride], column[k * b.stride], sums[i]);
  }
}

struct Barrier {
  U32 arrivals;
  U32 awaited;  // arrivals and bytes
  U32 phase;
};
inline void count_down(Barrier& barrier, U32 amount) {
  barrier.awaited -= amount;
  if (barrier.awaited == 0) barrier = {barrier.arrivals, barrier.arrivals, barrier.phase + 1};
}
inline void set_up(Barrier& barrier, U32 arrivals) {
  barrier = {arrivals, arrivals, 0};
}
inline void arrive(Barrier& barrier) {
  count_down(barrier, 1);
}
inline void arrive_and_promise(Barrier& barrier, U32 bytes) {
  barrier.awaited += bytes;
  arrive(barrier);
}
inline void await_phase(Barrier& barrier, U32 parity) {
  while (barrier.phase % 2 == parity) stand_in::yield();
}
inline void start_bulk_copy(char* to, Address from, U32 bytes, Barrier& landed) {
  std::memcpy(to, global<char>(from), bytes);
  count_down(landed, bytes);
}

// The hardware swizzles on bits of the address in shared memory.
inline Sixteen load_swizzled(const char* start, U32 line) {
  Sixteen values{};
  for (U32 piece = 0; piece < 2; ++piece) {
    const auto at = static_cast<U32>(start - shared_memory()) + line * 128 + piece * 16;
    load_halves(&values[piece * 8], shared_memory() + (at ^ (at >> 7 & 7) << 4), 8);
  }
  return values;
}
inline void begin_warpgroup_products() {}
inline void start_warpgroup_product(const char* a, const char* b, float (&sums)[128]) {
  const U32 row = thread_index() % 128 / 32 * 16 + lane_index() / 4;
  const std::array rows{load_swizzled(a, row), load_swizzled(a, row + 8)};
  for (U32 i = 0; i < 64; ++i) {
    const Sixteen column = load_swizzled(b, i / 2 * 8 + lane_index() % 4 * 2 + i % 2);
    for (U32 half = 0; half < 2; ++half) sums[i / 2 * 4 + half * 2 + i % 2] += dot(rows[half], column);
  }
}
inline void await_earlier_warpgroup_products() {}
inline void await_warpgroup_products(float (&/*sums*/)[128]) {}

}  // namespace gpuward::kernels
