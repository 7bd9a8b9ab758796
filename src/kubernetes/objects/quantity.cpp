#include "kubernetes/objects/quantity.h"

#include <fmt/core.h>

#include <array>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::k8s {
namespace {

__extension__ using Wide = unsigned __int128;

constexpr std::int64_t kLargest = 4'000'000'000'000'000'000;  // two of them can be added

struct Suffix {
  std::string_view text;
  int power_of_ten;
  int power_of_two;
};

constexpr auto kSuffixes = std::to_array<Suffix>({
    {"Ei", 0, 60},
    {"Pi", 0, 50},
    {"Ti", 0, 40},
    {"Gi", 0, 30},
    {"Mi", 0, 20},
    {"Ki", 0, 10},
    {"E", 18, 0},
    {"P", 15, 0},
    {"T", 12, 0},
    {"G", 9, 0},
    {"M", 6, 0},
    {"k", 3, 0},
    {"", 0, 0},
    {"m", -3, 0},
    {"u", -6, 0},
    {"n", -9, 0},
});

std::optional<Suffix> parse_suffix(std::string_view text) {
  constexpr std::int64_t kLargestExponent = 1000;
  if (const auto* found = std::ranges::find(kSuffixes, text, &Suffix::text); found != kSuffixes.end()) return *found;
  if (!take(text, "e") && !take(text, "E")) return std::nullopt;
  const bool is_negative = !take(text, "+") && take(text, "-");
  const auto exponent = take_unsigned(text);
  if (!exponent || !text.empty()) return std::nullopt;
  return Suffix{"", static_cast<int>(std::min(*exponent, kLargestExponent)) * (is_negative ? -1 : 1), 0};
}

std::int64_t scaled(Wide value, int power_of_ten) {
  for (; power_of_ten > 0 && value < kLargest; --power_of_ten) value *= 10;
  for (; power_of_ten < 0; ++power_of_ten) value = (value + 9) / 10;
  return static_cast<std::int64_t>(std::min<Wide>(value, kLargest));
}

}  // namespace

std::optional<std::int64_t> parse_quantity(std::string_view text, std::string_view resource) {
  constexpr std::size_t kLongest = 64;
  if (text.size() > kLongest) return std::nullopt;
  take(text, "+");
  Wide digits = 0;
  int power_of_ten = resource == kCpu ? 3 : 0;
  bool has_point = false;
  bool has_digit = false;
  for (; !text.empty() && (is_digit(text[0]) || (text[0] == '.' && !has_point)); text.remove_prefix(1)) {
    if (text[0] == '.') {
      has_point = true;
      continue;
    }
    has_digit = true;
    const bool is_kept = digits < kLargest;
    if (is_kept) digits = digits * 10 + (text[0] - '0');
    power_of_ten += (is_kept ? 0 : 1) - (has_point ? 1 : 0);
  }
  const auto suffix = parse_suffix(text);
  if (!has_digit || !suffix) return std::nullopt;
  return scaled(digits << suffix->power_of_two, power_of_ten + suffix->power_of_ten);
}

std::string quantity_text(std::int64_t amount, std::string_view resource) {
  if (resource == kCpu) return amount % 1000 == 0 ? std::to_string(amount / 1000) : fmt::format("{}m", amount);
  const bool is_bytes = resource == kMemory || resource == "ephemeral-storage" || resource.starts_with("hugepages-");
  for (const Suffix& suffix : kSuffixes) {
    if (!is_bytes || amount <= 0) break;
    const std::int64_t unit = scaled(Wide{1} << suffix.power_of_two, suffix.power_of_ten);
    if (amount % unit == 0) return fmt::format("{}{}", amount / unit, suffix.text);
  }
  return std::to_string(amount);
}

bool is_mig_resource(std::string_view resource) {
  return resource.starts_with("nvidia.com/mig-");
}

// Not all under nvidia.com/ are GPUs: network adapters are there too.
bool is_gpu_resource(std::string_view resource) {
  constexpr auto kNames = std::to_array<std::string_view>(
      {kWholeGpu, "nvidia.com/pgpu", "amd.com/gpu", "gpu.intel.com/i915", "gpu.intel.com/xe"});
  return holds(kNames, resource) || resource.starts_with("nvidia.com/gpu.") || is_mig_resource(resource);
}

bool Amounts::has(std::string_view resource) const {
  return std::ranges::find(list, resource, &Amount::resource) != list.end();
}

std::int64_t Amounts::of(std::string_view resource) const {
  const auto found = std::ranges::find(list, resource, &Amount::resource);
  return found == list.end() ? 0 : found->value;
}

std::int64_t Amounts::gpus() const {
  std::int64_t sum = 0;
  for (const auto& [resource, value] : list) sum = std::min(kLargest, sum + (is_gpu_resource(resource) ? value : 0));
  return sum;
}

std::int64_t& Amounts::operator[](std::string_view resource) {
  const auto found = std::ranges::find(list, resource, &Amount::resource);
  return found == list.end() ? list.emplace_back(Amount{resource, 0}).value : found->value;
}

void Amounts::add(const Amounts& more) {
  for (const auto& [resource, value] : more.list) {
    std::int64_t& sum = (*this)[resource];
    sum = std::min(kLargest, sum + value);
  }
}

void Amounts::subtract(const Amounts& less) {
  for (const auto& [resource, value] : less.list) {
    std::int64_t& rest = (*this)[resource];
    rest = std::max<std::int64_t>(0, rest - value);
  }
}

void Amounts::raise_to(const Amounts& least) {
  for (const auto& [resource, value] : least.list) {
    std::int64_t& most = (*this)[resource];
    most = std::max(most, value);
  }
}

}  // namespace gpuward::k8s
