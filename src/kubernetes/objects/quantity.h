#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// Amounts are counted as the scheduler counts them: CPU in thousandths, all else in whole units, rounded up.

namespace gpuward::k8s {

constexpr std::string_view kCpu = "cpu";
constexpr std::string_view kMemory = "memory";
constexpr std::string_view kPodSlots = "pods";
constexpr std::string_view kWholeGpu = "nvidia.com/gpu";

// "500m", "1.5Gi", "1e3". Nothing for a text that is no quantity, or is negative.
std::optional<std::int64_t> parse_quantity(std::string_view text, std::string_view resource);
std::string quantity_text(std::int64_t amount, std::string_view resource);  // as a manifest would have it

bool is_gpu_resource(std::string_view resource);  // whole, shared or MIG, and other makers' too
bool is_mig_resource(std::string_view resource);

struct Amount {
  std::string_view resource;
  std::int64_t value = 0;
};

struct Amounts {
  std::vector<Amount> list;

  [[nodiscard]] bool has(std::string_view resource) const;
  [[nodiscard]] std::int64_t of(std::string_view resource) const;  // 0 if absent
  [[nodiscard]] std::int64_t gpus() const;                         // of all GPU resources together

  std::int64_t& operator[](std::string_view resource);
  void add(const Amounts& more);
  void subtract(const Amounts& less);
  void raise_to(const Amounts& least);
};

}  // namespace gpuward::k8s
