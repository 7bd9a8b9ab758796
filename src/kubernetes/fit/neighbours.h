#pragma once

#include <map>
#include <span>

#include "kubernetes/fit/obstacle.h"
#include "kubernetes/fit/occupancy.h"

namespace gpuward::k8s {

// Where the pods are that one pod must be near, must avoid, or is spread among.
class Neighbours {
 public:
  using Pods = std::span<const Pod* const>;

  Neighbours(const Occupancy& occupancy, const Pod& pod);

  // As if `gone` had left the node, and `coming` were on it.
  void add_obstacles(const Node& node, Pods gone, Pods coming, Obstacles& obstacles) const;

 private:
  using Domain = std::pair<std::string_view, std::string_view>;  // a topology key, and its value
  using Residents = std::map<Domain, std::vector<const Pod*>>;

  struct Tally {
    std::map<std::string_view, std::int64_t> by_domain;
    std::vector<std::pair<std::int64_t, std::string_view>> emptiest;  // at most two domains
  };

  void note_repelling(const Pod& other, const Node& node);
  void note_terms(const Pod& other, const Node& node);
  [[nodiscard]] Tally tally(const Spread& spread, const Occupancy& occupancy) const;

  [[nodiscard]] bool matches(const PodTerm& term, const Pod& owner, const Pod& other) const;
  [[nodiscard]] bool attracts(const Pod& other) const;
  [[nodiscard]] std::int64_t count_among(const Spread& spread, Pods pods) const;

  void check_spread(const Node& node, Pods gone, Pods coming, Obstacles& obstacles) const;
  void check_affinity(const Node& node, Pods gone, Obstacles& obstacles) const;
  void check_anti_affinity(const Node& node, Pods gone, Pods coming, Obstacles& obstacles) const;

  const Cluster* cluster_;
  const Pod* pod_;
  Residents attracting_;
  Residents avoided_;
  Residents repelling_;
  std::vector<std::string_view> repelling_keys_;
  std::vector<Tally> tallies_;  // one for each of the pod's spreads
};

}  // namespace gpuward::k8s
