#include "kubernetes/dump/collector.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "kubernetes/dump/fields.h"

namespace gpuward::k8s {
namespace {

constexpr std::size_t kMostNodes = 100'000;
constexpr std::size_t kMostPods = 1'000'000;

std::string_view kind_of_items(std::string_view list_kind) {
  constexpr std::string_view kList = "List";
  return list_kind.ends_with(kList) ? list_kind.substr(0, list_kind.size() - kList.size()) : "";
}

// These kinds are too numerous to keep until their list ends.
std::string_view kind_by_shape(Value object) {
  const Value status = object["status"];
  if (object["spec"]["containers"]) return "Pod";
  if (status["nodeInfo"] || status["allocatable"]) return "Node";
  return object["involvedObject"] || object["regarding"] ? "Event" : "";
}

// Custom resources use the names of the core kinds too: Longhorn and Calico each have a Node.
bool is_built_in(Value object) {
  const std::string_view version = object["apiVersion"].text();
  const std::string_view group = version.substr(0, version.find('/'));
  return group == version || group == "policy" || group == "scheduling.k8s.io" || group == "events.k8s.io";
}

// Sorts by name, and keeps the last of each.
template <class T>
void keep_latest(std::vector<T>& objects, const auto& name_of) {
  std::vector<T*> order;
  for (auto each = objects.rbegin(); each != objects.rend(); ++each) order.push_back(&*each);
  std::ranges::stable_sort(order, {}, [&](const T* object) { return name_of(*object); });
  std::vector<T> kept;
  kept.reserve(objects.size());
  for (T* object : order) {
    if (kept.empty() || name_of(kept.back()) != name_of(*object)) kept.push_back(std::move(*object));
  }
  objects = std::move(kept);
}

}  // namespace

Collector::Collector(Cluster& cluster, const OnObject& on_object) : cluster_(cluster), on_object_(on_object) {
  for (Pod& pod : cluster.pods) pods_.emplace(PodName(pod.name_space, pod.name), &pod);
}

Result<void> Collector::add_document(Value document, std::size_t line) {
  const std::string_view kind = document["kind"].text();
  if (kind == "Status" && document["status"].text() == "Failure") {
    return fail("line {}: it holds an error from the API server: {}", line, document["message"].text());
  }
  if (kind.ends_with("List") && !document["metadata"]["name"]) {
    for (const Value item : document["items"]) {
      if (auto added = add_item(item, kind, line); !added) return added;
    }
    return end_list(kind, line);
  }
  const std::string_view known = kind.empty() ? kind_by_shape(document) : kind;
  return known.empty() ? Result<void>() : add(document, known, line);
}

Result<void> Collector::add_item(Value item, std::string_view list_kind, std::size_t line) {
  if (item.type() != Entry::Type::map) return fail("line {}: an item of the list is not an object", line);
  if (item["kind"]) return add_document(item, line);
  const std::string_view kind = kind_of_items(list_kind).empty() ? kind_by_shape(item) : kind_of_items(list_kind);
  if (!kind.empty()) return add(item, kind, line);
  if (item["metadata"]) undecided_.push_back(std::make_shared<nlohmann::json>(json_of(item)));
  return {};
}

Result<void> Collector::end_list(std::string_view list_kind, std::size_t line) {
  const auto items = std::exchange(undecided_, {});
  const std::string_view kind = kind_of_items(list_kind);
  objects_seen_ += list_kind.empty() ? 0 : 1;
  if (kind.empty()) return {};
  cluster_.kinds.insert(cluster_.texts.shared(kind));
  for (const auto& item : items) {
    if (auto added = add(tree_of(*item).root(), kind, line); !added) return added;
  }
  return {};
}

Result<void> Collector::add(Value object, std::string_view kind, std::size_t line) {
  ++objects_seen_;
  Fields fields(cluster_.texts);
  const Value metadata = object["metadata"];
  const auto checked = [&](auto value, const auto& store) {
    if (fields.problem().empty()) store(std::move(value));
  };
  const bool is_bulky = kind == "Pod" || kind == "Node" || kind == "Event";
  if (!is_built_in(object)) {
    if (is_bulky) return {};
  } else if (kind == "Pod") {
    fields.require_name(metadata);
    checked(read_pod(object, fields), [&](Pod pod) { keep(std::move(pod)); });
  } else if (kind == "Node") {
    fields.require_name(metadata);
    checked(read_node(object, fields), [&](Node node) { cluster_.nodes.push_back(std::move(node)); });
  } else if (kind == "Event") {
    read_event(object, fields, cluster_);
  } else if (kind == "PriorityClass") {
    cluster_.priority_classes.push_back(read_priority_class(object, fields));
  } else if (kind == "PodDisruptionBudget") {
    cluster_.budgets.push_back(read_budget(object, fields));
  } else if (kind == "Namespace") {
    cluster_.namespaces[fields.text(metadata["name"])] = fields.labels(metadata["labels"]);
  }
  if (!fields.problem().empty()) {
    const std::string_view name = metadata["name"].text();
    return fail("line {}: {}{}{:.253}: {}", line, kind, name.empty() ? "" : " ", name, fields.problem());
  }
  if (cluster_.nodes.size() > kMostNodes || cluster_.pods.size() > kMostPods) {
    return fail("line {}: there are more than {} nodes or {} pods", line, kMostNodes, kMostPods);
  }
  cluster_.kinds.insert(cluster_.texts.shared(kind));
  if (on_object_ && !is_bulky) on_object_(kind, json_of(object));
  return {};
}

void Collector::keep(Pod pod) {
  Pod*& place = pods_[{pod.name_space, pod.name}];
  if (place == nullptr) {
    place = &cluster_.pods.emplace_back(std::move(pod));
  } else {
    *place = std::move(pod);
  }
}

void Collector::finish() {
  keep_latest(cluster_.nodes, [](const Node& node) { return node.name; });
  keep_latest(cluster_.priority_classes, [](const PriorityClass& each) { return each.name; });
  keep_latest(cluster_.budgets, [](const DisruptionBudget& each) { return PodName(each.name_space, each.name); });
}

}  // namespace gpuward::k8s
