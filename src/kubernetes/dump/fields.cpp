#include "kubernetes/dump/fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"

namespace gpuward::k8s {

using Operator = Requirement::Operator;

Operator operator_named(std::string_view name) {
  constexpr auto kNames = std::to_array<std::string_view>({"In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"});
  return static_cast<Operator>(std::ranges::find(kNames, name) - kNames.begin());
}

void Fields::refuse(Value value, std::string_view wanted) {
  if (!problem_.empty()) return;
  const std::string_view what = value.key().empty() ? "an item" : value.key();
  problem_ = value.text().empty() ? fmt::format("{:.100} is not {}", what, wanted)
                                  : fmt::format("{:.100} is '{:.100}', which is not {}", what, value.text(), wanted);
}

Value Fields::of_type(Value value, Entry::Type type, std::string_view wanted) {
  if (!value || value.type() == type) return value;
  refuse(value, wanted);
  return {};
}

std::string_view Fields::scalar(Value value) {
  if (value.type() == Entry::Type::map || value.type() == Entry::Type::list) refuse(value, "a text");
  return value.text();
}

std::string_view Fields::text(Value value, std::string_view otherwise) {
  return texts_.shared(scalar(value).empty() ? otherwise : value.text());
}

std::string_view Fields::unique_text(Value value) {
  return texts_.copy(scalar(value));
}

std::optional<std::int64_t> Fields::integer(Value value) {
  if (!value) return std::nullopt;
  std::string_view digits = value.text();
  if (digits.ends_with(".0")) digits.remove_suffix(2);  // as some programs write every number
  const auto number = parse_integer(digits);
  if (number && std::in_range<std::int32_t>(*number)) return number;
  refuse(value, "a whole number of 32 bits");
  return std::nullopt;
}

std::vector<std::string_view> Fields::texts(Value items) {
  std::vector<std::string_view> all;
  for (const Value item : list(items)) all.push_back(text(item));
  return all;
}

Labels Fields::labels(Value value) {
  Labels all;
  all.reserve(value.count());
  for (const Value label : map(value)) all.push_back({texts_.shared(label.key()), text(label)});
  return all;
}

Labels Fields::annotations(Value value, std::span<const std::string_view> marks) {
  Labels kept;
  for (const Value annotation : map(value)) {
    if (std::ranges::any_of(marks, [&](std::string_view mark) { return contains(annotation.key(), mark); })) {
      kept.push_back({texts_.shared(annotation.key()), text(annotation)});
    }
  }
  return kept;
}

Amounts Fields::amounts(Value value) {
  constexpr std::size_t kMostResources = 1000;
  Amounts all;
  if (value.count() > kMostResources) {
    refuse(value, "a map of at most 1,000 resources");
    return all;
  }
  all.list.reserve(value.count());
  for (const Value amount : map(value)) {
    const auto quantity = amount ? parse_quantity(trim(amount.text()), amount.key()) : 0;
    if (!quantity) refuse(amount, "a quantity such as 8, 500m or 16Gi");
    all[texts_.shared(amount.key())] = quantity.value_or(0);
  }
  return all;
}

Selector Fields::requirements(Value items) {
  return each(items, [&](Value item) {
    return Requirement{text(item["key"]), operator_named(item["operator"].text()), texts(item["values"])};
  });
}

std::optional<Selector> Fields::label_selector(Value value) {
  if (!map(value)) return std::nullopt;
  Selector selector = requirements(value["matchExpressions"]);
  for (const auto& [key, wanted] : labels(value["matchLabels"])) selector.push_back({key, Operator::in, {wanted}});
  return selector;
}

void Fields::require_name(Value metadata) {
  if (metadata["name"].text().empty() && metadata["generateName"].text().empty() && problem_.empty()) {
    problem_ = "it has no metadata.name";
  }
}

}  // namespace gpuward::k8s
