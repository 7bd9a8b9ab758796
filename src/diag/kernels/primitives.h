#pragma once

// All that the kernels ask of a GPU, in PTX. The stand-in driver has the same names in plain C++, and so runs the same
// kernels. GPUWARD_SM is the oldest architecture that the module is for.

#include "arguments.h"

#define DEVICE __attribute__((device, always_inline)) inline
#define KERNEL(threads, blocks_per_sm) extern "C" __attribute__((global, launch_bounds(threads, blocks_per_sm))) void
#define UNROLLED _Pragma("unroll")

namespace gpuward::kernels {

DEVICE U32 thread_index() {
  return __nvvm_read_ptx_sreg_tid_x();
}
DEVICE U32 block_index() {
  return __nvvm_read_ptx_sreg_ctaid_x();
}
DEVICE U32 block_count() {
  return __nvvm_read_ptx_sreg_nctaid_x();
}
DEVICE void sync_block() {
  __syncthreads();
}

template <class T>
DEVICE T* global(Address address) {
  return (T*)(__attribute__((address_space(1))) T*)address;
}

extern __attribute__((shared, aligned(1024))) char block_memory[];
DEVICE char* shared_memory() {
  return block_memory;
}
DEVICE U32 shared_address(const void* pointer) {
  U64 address;
  asm("cvta.to.shared.u64 %0, %1;" : "=l"(address) : "l"(pointer));
  return static_cast<U32>(address);
}

DEVICE U64 atomic_add(U64* target, U64 value) {
  return __nvvm_atom_add_gen_ll(reinterpret_cast<long long*>(target), value);
}
DEVICE void atomic_or(U64* target, U64 value) {
  __nvvm_atom_or_gen_ll(reinterpret_cast<long long*>(target), value);
}

DEVICE float multiply_add(float a, float b, float sum) {
  return __builtin_fmaf(a, b, sum);
}
DEVICE double multiply_add(double a, double b, double sum) {
  return __builtin_fma(a, b, sum);
}

// Copies of 16 bytes into shared memory. From Ampere on they run in the background, in groups.
#if GPUWARD_SM >= 80
DEVICE void start_copy(char* to, Address from) {
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(shared_address(to)), "l"(from) : "memory");
}
DEVICE void end_copy_group() {
  asm volatile("cp.async.commit_group;" ::: "memory");
}
DEVICE void await_all_but_one_copy_group() {
  asm volatile("cp.async.wait_group 1;" ::: "memory");
}
#else
DEVICE void start_copy(char* to, Address from) {
  using Piece = U32 __attribute__((vector_size(16)));
  *reinterpret_cast<Piece*>(to) = *global<Piece>(from);
}
DEVICE void end_copy_group() {}
DEVICE void await_all_but_one_copy_group() {}
#endif

}  // namespace gpuward::kernels

#include "tensor_primitives.h"
