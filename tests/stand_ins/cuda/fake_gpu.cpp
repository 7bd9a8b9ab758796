#include "cuda/fake_gpu.h"

#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <utility>

#include "diag/kernels/arguments.h"
#include "scenario.h"

namespace stand_in {

std::size_t FakeGpu::total_bytes() const {
  const auto bytes = static_cast<std::size_t>(number(index_, "memory_mib", 64)) << 20;
  return uuid_.starts_with("MIG-") ? bytes / 2 : bytes;
}

bool FakeGpu::holds(const void* start, std::size_t bytes) const {
  const auto* first = static_cast<const char*>(start);
  return first >= memory_.data() && first + bytes <= memory_.data() + used_;
}

void FakeGpu::map_memory() {
  constexpr int kReadWrite = PROT_READ | PROT_WRITE;
  memory_ = {static_cast<char*>(::mmap(nullptr, total_bytes(), kReadWrite, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)),
             total_bytes()};
  if (!find_number(index_, "aliased/0")) return;
  // Two addresses really do reach one page.
  const auto page = static_cast<std::size_t>(::getpagesize());
  const int cell = ::memfd_create("aliased", MFD_CLOEXEC);
  if (::ftruncate(cell, static_cast<off_t>(page)) != 0) std::abort();
  for (const char* key : {"aliased/0", "aliased/1"}) {
    void* place = &memory_[static_cast<std::size_t>(number(index_, key)) / page * page];
    if (::mmap(place, page, kReadWrite, MAP_SHARED | MAP_FIXED, cell, 0) == MAP_FAILED) std::abort();
  }
}

void* FakeGpu::allocate(std::size_t bytes) {
  constexpr std::size_t kAlignment = 4096;
  if (memory_.empty()) map_memory();
  if (bytes > free_bytes() || static_cast<double>(bytes) > number(index_, "largest_allocation", 1e18)) return nullptr;
  return &memory_[std::exchange(used_, used_ + (bytes + kAlignment - 1) / kAlignment * kAlignment)];
}

void FakeGpu::apply_stuck_bit() {
  const auto offset = find_number(index_, "stuck/offset");
  if (!offset) return;
  auto& word = reinterpret_cast<std::uint64_t&>(memory_[static_cast<std::size_t>(*offset) / 8 * 8]);
  const std::uint64_t bit = std::uint64_t{1} << static_cast<int>(number(index_, "stuck/bit"));
  word = flag(index_, "stuck/value") ? word | bit : word & ~bit;
}

void FakeGpu::spend(double seconds) {
  clock_s_ += seconds * std::uniform_real_distribution(0.98, 1.02)(noise_);
}

void FakeGpu::launch(const CpuKernel& kernel, Grid grid, const void* arguments) {
  is_hung_ = is_hung_ || find_text(index_, "hangs_in") == kernel.name;
  if (is_hung_) return;
  const unsigned launches = ++uses_[std::string(kernel.name)];
  const std::string name(kernel.name);
  running.spoils_next_product = find_number(index_, "wrong_product/" + name) == launches;
  grid.threads_wait = kernel.products_per_cycle > 0;
  if (!flag(index_, "skips/" + name)) kernel.run(grid, arguments);
  apply_stuck_bit();

  if (kernel.products_per_cycle == 0) {
    const double bytes_per_s =
        0.92 * 2 * kMemoryClockKhz * 1e3 * kMemoryBusBits / 8 * number(index_, "memory_speed", 1);
    return spend(grid.blocks * double{gpuward::kernels::kSpanBytes} / bytes_per_s);
  }
  const auto& product = *static_cast<const gpuward::kernels::Product*>(arguments);
  const double cycles_per_s = 0.8 * kClockKhz * 1e3 * kMultiprocessors * number(index_, "speed", 1);
  spend(1.0 * product.side * product.side * product.depth / kernel.products_per_cycle / cycles_per_s);
}

void FakeGpu::carry(void* to, const void* from, std::size_t bytes, const std::string& link, double gb_per_s) {
  std::memcpy(to, from, bytes);
  // Small transfers get through, as they mostly would on a link with a rare fault.
  const auto first_bad = find_number(index_, "corrupts/" + link);
  if (bytes >= 4096 && first_bad && ++uses_[link] >= *first_bad) static_cast<char*>(to)[bytes / 2] ^= 0x10;
  spend(static_cast<double>(bytes) / (gb_per_s * 1e9 * number(index_, "link_speed/" + link, 1)));
}

void FakeGpu::send(void* to, const void* from, std::size_t bytes, const std::string& other) {
  carry(to, from, bytes, "to_" + other, other == "host" ? 54 : 390);
}

void FakeGpu::receive_from_host(void* to, const void* from, std::size_t bytes) {
  carry(to, from, bytes, "from_host", 55);
  apply_stuck_bit();
}

}  // namespace stand_in
