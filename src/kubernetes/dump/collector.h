#pragma once

#include <memory>
#include <unordered_map>

#include "base/result.h"
#include "kubernetes/dump/tree.h"
#include "kubernetes/objects/cluster.h"

namespace gpuward::k8s {

// Puts objects into a cluster, each by its kind.
class Collector {
 public:
  Collector(Cluster& cluster, const OnObject& on_object);

  Result<void> add_document(Value document, std::size_t line);

  // The items of a typed list have no kind, and the list's own may only come after them.
  Result<void> add_item(Value item, std::string_view list_kind, std::size_t line);
  Result<void> end_list(std::string_view list_kind, std::size_t line);
  void forget_list() { undecided_.clear(); }

  // Sorts the nodes. Nothing can be added afterwards.
  void finish();

  [[nodiscard]] std::size_t objects_seen() const { return objects_seen_; }  // empty lists too

 private:
  using PodName = std::pair<std::string_view, std::string_view>;
  struct PodNameHash {
    std::size_t operator()(const PodName& name) const {
      return std::hash<std::string_view>{}(name.first) * 31 + std::hash<std::string_view>{}(name.second);
    }
  };

  Result<void> add(Value object, std::string_view kind, std::size_t line);
  void keep(Pod pod);

  Cluster& cluster_;
  const OnObject& on_object_;
  std::unordered_map<PodName, Pod*, PodNameHash> pods_;
  std::vector<std::shared_ptr<const nlohmann::json>> undecided_;
  std::size_t objects_seen_ = 0;
};

}  // namespace gpuward::k8s
