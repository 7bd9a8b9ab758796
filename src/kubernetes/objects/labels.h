#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace gpuward::k8s {

struct Label {
  std::string_view key;
  std::string_view value;
};
using Labels = std::vector<Label>;

std::optional<std::string_view> value_of(const Labels& labels, std::string_view key);

struct Requirement {
  enum class Operator { in, not_in, exists, does_not_exist, greater, less, invalid };

  std::string_view key;
  Operator op = Operator::in;
  std::vector<std::string_view> values;
  bool is_field = false;  // of matchFields, where the one key is metadata.name

  [[nodiscard]] bool accepts(std::optional<std::string_view> value) const;
  [[nodiscard]] std::string describe() const;  // as kubectl's -l takes it: "pool=a", "zone in (a,b)"
};

// Selects what meets all its requirements, and so everything if it has none.
using Selector = std::vector<Requirement>;

bool selects(const Selector& selector, const Labels& labels);
std::string describe(const Selector& selector);

}  // namespace gpuward::k8s
