#pragma once

// The tensor-core part of primitives.h. Every thread of a warp, or of a warpgroup of four, makes these calls together.

#define EACH_OF_8(kind, array, i)                                                                                     \
  kind(array[i]), kind(array[i + 1]), kind(array[i + 2]), kind(array[i + 3]), kind(array[i + 4]), kind(array[i + 5]), \
      kind(array[i + 6]), kind(array[i + 7])
#define EACH_OF_32(kind, array, i)                                                          \
  EACH_OF_8(kind, array, i), EACH_OF_8(kind, array, i + 8), EACH_OF_8(kind, array, i + 16), \
      EACH_OF_8(kind, array, i + 24)

namespace gpuward::kernels {

// 16 rows of 16 halves, spread over a warp in a way that only the hardware knows.
struct HalfFragment {
  U32 pairs[8];
};

// `stride` is in elements.
DEVICE void load_left(HalfFragment& into, const char* shared, U32 stride) {
  asm volatile("wmma.load.a.sync.aligned.row.m16n16k16.shared.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, [%8], %9;"
               : EACH_OF_8("=r", into.pairs, 0)
               : "r"(shared_address(shared)), "r"(stride)
               : "memory");
}
DEVICE void load_right(HalfFragment& into, const char* shared, U32 stride) {
  asm volatile("wmma.load.b.sync.aligned.col.m16n16k16.shared.f16 {%0,%1,%2,%3,%4,%5,%6,%7}, [%8], %9;"
               : EACH_OF_8("=r", into.pairs, 0)
               : "r"(shared_address(shared)), "r"(stride)
               : "memory");
}
DEVICE void multiply_add(const HalfFragment& a, const HalfFragment& b, float (&sums)[8]) {
  asm volatile(
      "wmma.mma.sync.aligned.row.col.m16n16k16.f32.f32 {%0,%1,%2,%3,%4,%5,%6,%7}, {%8,%9,%10,%11,%12,%13,%14,%15},"
      " {%16,%17,%18,%19,%20,%21,%22,%23}, {%0,%1,%2,%3,%4,%5,%6,%7};"
      : EACH_OF_8("+f", sums, 0)
      : EACH_OF_8("r", a.pairs, 0), EACH_OF_8("r", b.pairs, 0));
}
DEVICE void store_sums(Address to, U32 stride, const float (&sums)[8]) {
  asm volatile("wmma.store.d.sync.aligned.row.m16n16k16.global.f32 [%0], {%1,%2,%3,%4,%5,%6,%7,%8}, %9;" ::"l"(to),
               EACH_OF_8("f", sums, 0), "r"(stride)
               : "memory");
}

#if GPUWARD_SM >= 80
// 8 rows of 4 doubles, from columns that lie `stride` elements apart.
struct DoubleFragment {
  double value;
};

DEVICE void load_rows(DoubleFragment& into, const double* shared, U32 stride) {
  into.value = shared[thread_index() % 4 * stride + thread_index() % 32 / 4];
}

// A 16 by 8 product. Lane L has columns L % 4 * 2 and the next, of rows L / 4 and L / 4 + 8.
DEVICE void multiply_add(const DoubleFragment& top, const DoubleFragment& bottom, const DoubleFragment& b,
                         double (&sums)[4]) {
  asm volatile(
#if GPUWARD_SM >= 90
      "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
#else
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%4}, {%6}, {%0,%1};"
      "mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%2,%3}, {%5}, {%6}, {%2,%3};"
#endif
      : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
      : "d"(top.value), "d"(bottom.value), "d"(b.value));
}
#endif

#if GPUWARD_SM >= 90
// A barrier in shared memory, whose phase ends when enough threads have arrived and the promised bytes have landed.
struct Barrier {
  U64 state;
};

DEVICE void set_up(Barrier& barrier, U32 arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1; fence.proxy.async.shared::cta;" ::"r"(shared_address(&barrier)),
               "r"(arrivals)
               : "memory");
}
DEVICE void arrive(Barrier& barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(&barrier)) : "memory");
}
DEVICE void arrive_and_promise(Barrier& barrier, U32 bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(&barrier)), "r"(bytes)
               : "memory");
}
DEVICE void await_phase(Barrier& barrier, U32 parity) {
  asm volatile(
      "{ .reg .pred ended; again: mbarrier.try_wait.parity.shared::cta.b64 ended, [%0], %1; @!ended bra again; }" ::"r"(
          shared_address(&barrier)),
      "r"(parity)
      : "memory");
}
DEVICE void start_bulk_copy(char* to, Address from, U32 bytes, Barrier& landed) {
  asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1], %2, [%3];" ::"r"(
                   shared_address(to)),
               "l"(from), "r"(bytes), "r"(shared_address(&landed))
               : "memory");
}

// Describes swizzled 128-byte lines, with 1024 bytes from one group of eight to the next.
DEVICE U64 describe_lines(const char* shared) {
  return (shared_address(shared) & 0x3ffff) >> 4 | 1ULL << 16 | U64{1024 >> 4} << 32 | 1ULL << 62;
}

DEVICE void begin_warpgroup_products() {
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
}

// Starts a 64 by 256 product of depth 16. Warp W has rows 16 W to 16 W + 15, and each four of `sums` are laid out as in
// the 16 by 8 product above.
DEVICE void start_warpgroup_product(const char* a, const char* b, float (&sums)[128]) {
  asm volatile(
      "wgmma.mma_async.sync.aligned.m64n256k16.f32.f16.f16 {"
      "%0,%1,%2,%3,%4,%5,%6,%7,%8,%9,%10,%11,%12,%13,%14,%15,%16,%17,%18,%19,%20,%21,%22,%23,%24,%25,%26,%27,%28,%29,"
      "%30,%31,%32,%33,%34,%35,%36,%37,%38,%39,%40,%41,%42,%43,%44,%45,%46,%47,%48,%49,%50,%51,%52,%53,%54,%55,%56,"
      "%57,%58,%59,%60,%61,%62,%63,%64,%65,%66,%67,%68,%69,%70,%71,%72,%73,%74,%75,%76,%77,%78,%79,%80,%81,%82,%83,"
      "%84,%85,%86,%87,%88,%89,%90,%91,%92,%93,%94,%95,%96,%97,%98,%99,%100,%101,%102,%103,%104,%105,%106,%107,%108,"
      "%109,%110,%111,%112,%113,%114,%115,%116,%117,%118,%119,%120,%121,%122,%123,%124,%125,%126,%127"
      "}, %128, %129, 1, 1, 1, 0, 0;"
      : EACH_OF_32("+f", sums, 0), EACH_OF_32("+f", sums, 32), EACH_OF_32("+f", sums, 64), EACH_OF_32("+f", sums, 96)
      : "l"(describe_lines(a)), "l"(describe_lines(b)));
}

// Closes the group of products begun last, and waits for all before it.
DEVICE void await_earlier_warpgroup_products() {
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
}
DEVICE void await_warpgroup_products(float (&sums)[128]) {
  asm volatile("wgmma.wait_group.sync.aligned 0;"
               : EACH_OF_32("+f", sums, 0), EACH_OF_32("+f", sums, 32), EACH_OF_32("+f", sums, 64),
                 EACH_OF_32("+f", sums, 96)::"memory");
}
#endif

}  // namespace gpuward::kernels
