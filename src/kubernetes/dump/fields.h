#pragma once

#include <span>

#include "kubernetes/dump/tree.h"
#include "kubernetes/objects/cluster.h"

namespace gpuward::k8s {

// Reads the fields of one object. What is missing is empty; the first that is malformed is noted, and reads as empty.
class Fields {
 public:
  explicit Fields(TextPool& texts) : texts_(texts) {}

  std::string_view text(Value value, std::string_view otherwise = {});
  std::string_view unique_text(Value value);
  std::optional<std::int64_t> integer(Value value);  // of 32 bits
  Value map(Value value) { return of_type(value, Entry::Type::map, "a map"); }
  Value list(Value value) { return of_type(value, Entry::Type::list, "a list"); }

  template <class Read>
  auto each(Value items, const Read& read) {
    std::vector<decltype(read(items))> all;
    all.reserve(list(items).count());
    for (const Value item : list(items)) all.push_back(read(map(item)));
    return all;
  }

  std::vector<std::string_view> texts(Value items);
  Labels labels(Value value);
  Labels annotations(Value value, std::span<const std::string_view> marks);  // those with one of these in their key
  Amounts amounts(Value value);
  Selector requirements(Value items);
  std::optional<Selector> label_selector(Value value);

  void require_name(Value metadata);
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  Value of_type(Value value, Entry::Type type, std::string_view wanted);
  std::string_view scalar(Value value);
  void refuse(Value value, std::string_view wanted);

  TextPool& texts_;
  std::string problem_;
};

Requirement::Operator operator_named(std::string_view name);

Pod read_pod(Value object, Fields& fields);
Amounts read_requests(Value object, Fields& fields);
Node read_node(Value object, Fields& fields);
PriorityClass read_priority_class(Value object, Fields& fields);
DisruptionBudget read_budget(Value object, Fields& fields);
void read_event(Value object, Fields& fields, Cluster& cluster);

}  // namespace gpuward::k8s
