#include "kubernetes/objects/labels.h"

#include <fmt/format.h>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::k8s {

std::optional<std::string_view> value_of(const Labels& labels, std::string_view key) {
  const auto found = std::ranges::find(labels, key, &Label::key);
  return found == labels.end() ? std::nullopt : std::optional(found->value);
}

bool Requirement::accepts(std::optional<std::string_view> value) const {
  if (op == Operator::in) return value && holds(values, *value);
  if (op == Operator::not_in) return !value || !holds(values, *value);
  if (op == Operator::exists) return value.has_value();
  if (op == Operator::does_not_exist) return !value;
  if (op == Operator::invalid || !value || values.size() != 1) return false;
  const auto number = parse_integer(*value);
  const auto bound = parse_integer(values.front());
  return number && bound && (op == Operator::greater ? *number > *bound : *number < *bound);
}

std::string Requirement::describe() const {
  const std::string list = fmt::format("{}", fmt::join(values, ","));
  const bool is_one = values.size() == 1;
  switch (op) {
    case Operator::in:
      return is_one ? fmt::format("{}={}", key, list) : fmt::format("{} in ({})", key, list);
    case Operator::not_in:
      return is_one ? fmt::format("{}!={}", key, list) : fmt::format("{} notin ({})", key, list);
    case Operator::exists:
      return std::string(key);
    case Operator::does_not_exist:
      return fmt::format("!{}", key);
    case Operator::greater:
      return fmt::format("{}>{}", key, list);
    case Operator::less:
      return fmt::format("{}<{}", key, list);
    case Operator::invalid:
      break;
  }
  return fmt::format("{} with an unknown operator", key);
}

bool selects(const Selector& selector, const Labels& labels) {
  return std::ranges::all_of(selector,
                             [&](const Requirement& each) { return each.accepts(value_of(labels, each.key)); });
}

std::string describe(const Selector& selector) {
  std::vector<std::string> parts;
  for (const Requirement& each : selector) parts.push_back(each.describe());
  return join(parts, ",");
}

}  // namespace gpuward::k8s
