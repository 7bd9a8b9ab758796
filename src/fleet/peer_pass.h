#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "fleet/live_fleet.h"
#include "model/fleet_api.h"

// One comparison of all the fleet's GPUs with their peers, in pieces that take little time and memory.

namespace gpuward::fleet {

// Gathers batches of whole jobs of one cluster. A larger job is cut into equal pieces. The fleet may change between
// steps.
class PeerGatherer {
 public:
  static constexpr std::size_t kMostGpusInBatch = 4096;

  // A millisecond or two of work. It gives a batch whenever one is complete.
  std::optional<std::vector<PeerGpu>> step(const LiveFleet& fleet, double now);
  [[nodiscard]] bool is_done() const { return is_planned_ && next_ == seats_.size(); }

  // Of the nodes that are heard.
  [[nodiscard]] std::size_t nodes() const { return nodes_.size(); }
  [[nodiscard]] std::size_t gpus() const { return gpus_; }

 private:
  // Neighbouring GPUs of one node that are in one job. Jobs whose hashes collide merely share a batch.
  struct Seat {
    std::uint32_t cluster = 0;
    std::uint32_t job = 0;
    std::uint32_t node = 0;
    std::uint16_t first_gpu = 0;
    std::uint16_t gpus = 0;

    auto operator<=>(const Seat&) const = default;
  };

  void plan_some(const LiveFleet& fleet, double now);
  void add_seats(const LiveNode& node);
  [[nodiscard]] std::size_t end_of_next_batch() const;

  std::string planned_to_;  // a node's name
  bool is_planned_ = false;
  std::map<Text, std::uint32_t> clusters_;
  std::vector<std::string> nodes_;
  std::size_t gpus_ = 0;
  std::vector<Seat> seats_;
  std::size_t next_ = 0;
  std::size_t batch_end_ = 0;
  std::vector<PeerGpu> batch_;
};

// What the batches of one pass have shown.
class PeerOutcome {
 public:
  void compare(const std::vector<PeerGpu>& batch);

  // Whether it was compared, and is like its peers.
  [[nodiscard]] bool is_alike(const std::string& node, const Text& uuid) const;

  FleetPeers peers;

 private:
  std::vector<std::uint64_t> alike_;  // sorted hashes
};

}  // namespace gpuward::fleet
