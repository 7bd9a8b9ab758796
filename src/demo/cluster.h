#pragma once

#include <deque>
#include <list>

#include "demo/upkeep.h"

namespace gpuward::demo {

// The simulated nodes, and a small scheduler that keeps them busy. Nodes are numbered from 0.
class Cluster {
 public:
  static constexpr std::size_t kNodes = 40;

  Cluster();
  Cluster(const Cluster&) = delete;
  Cluster(Cluster&&) = delete;
  Cluster& operator=(const Cluster&) = delete;
  Cluster& operator=(Cluster&&) = delete;
  ~Cluster() = default;

  // Unless `is_for_all`, it passes over the nodes on which nothing is happening, which makes the past quick.
  void advance_to(Clock now, bool is_for_all);
  [[nodiscard]] Clock now() const { return now_; }
  [[nodiscard]] bool is_eventful() const;
  [[nodiscard]] double next_job_end() const;

  [[nodiscard]] Node& node(std::size_t index) { return nodes_.at(index); }
  [[nodiscard]] bool is_calm(std::size_t index) const;  // healthy, in service, and left alone of late
  fleet::OrderResult obey(std::size_t index, const fleet::Order& order);

  void cancel_jobs_on(std::size_t index);
  // On as many nodes from `first` on as the kind takes, in place of what runs there.
  void force_job(const JobKind& kind, std::size_t first, double seconds);

 private:
  struct Partition {
    std::string_view name;
    std::size_t first_node = 0;
    std::size_t nodes = 1;
    std::size_t first_gpu = 0;
    std::size_t gpus = kGpusPerNode;
    const JobKind* waiting = nullptr;
  };
  struct Place {
    std::size_t node = 0;
    std::vector<std::size_t> gpus;
  };
  struct Job {
    std::int64_t number = 0;
    std::vector<Place> places;
    double ends_at = 0;
    std::string_view outcome;
  };

  [[nodiscard]] bool is_eventful(std::size_t index) const;
  void end_jobs();
  void start_jobs(Partition& partition);
  [[nodiscard]] std::vector<Place> find_room(const Partition& partition, const JobKind& kind) const;
  Job& start_job(const JobKind& kind, std::vector<Place> places, double seconds);

  Clock now_;
  Dice dice_{"scheduler"};
  std::deque<Node> nodes_;
  std::vector<NodeState> shown_;  // beside the nodes that the scheduler has, which come first
  std::vector<Upkeep> upkeeps_;   // and so are these
  std::vector<Partition> partitions_;
  std::list<Job> jobs_;
  std::int64_t last_job_ = 48'200;
};

}  // namespace gpuward::demo
