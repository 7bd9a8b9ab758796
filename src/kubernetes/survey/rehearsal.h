#pragma once

#include <deque>

#include "kubernetes/fit/fit.h"
#include "kubernetes/survey/survey.h"

namespace gpuward::k8s::setup {

// Schedules pods on paper, one after the other. It points into the survey.
class Rehearsal {
 public:
  explicit Rehearsal(const Survey& survey) : survey_(survey), occupancy_(survey.cluster) {}

  // The node, and any pods that have to go; no node if the pod would wait. Of the nodes with room it takes the fullest,
  // which leaves the most for larger pods.
  Preemption place(Pod pod);

  void take_off(const Pod& pod);
  void lose(const Node& node);  // with all that is on it
  void reset();

  // Each placement looks at the whole cluster, so in a very large one only so many are worth the wait.
  [[nodiscard]] bool is_exhausted() const { return effort_ > kMostEffort; }

 private:
  static constexpr std::size_t kMostEffort = 30'000'000;  // in looks at a node or a pod
  static constexpr std::size_t kLooksToPreempt = 8;       // for each pod

  [[nodiscard]] bool is_usable(const Node& node, const Pod& pod) const;
  Occupancy::Load& load_to_change(const Node& node);

  const Survey& survey_;
  Occupancy occupancy_;
  const Node* lost_ = nullptr;
  std::size_t effort_ = 0;
  std::deque<Pod> placed_;
  std::map<const Node*, Occupancy::Load> originals_;
};

}  // namespace gpuward::k8s::setup
