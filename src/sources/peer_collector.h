#pragma once

#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/result.h"
#include "model/peers.h"

namespace gpuward {

// Sorts looks at GPUs, from any files in any order, into nodes and series. A long series is thinned evenly.
class PeerCollector {
 public:
  static constexpr std::size_t kMostGpusInAll = 250'000;
  static constexpr std::size_t kMostSamplesInAll = 10'000'000;
  static constexpr std::size_t kMostSamples = 64;  // of one GPU in one job

  // With no node, a GPU goes where its UUID has been seen, else with the others of its file. Fails past a limit.
  Result<void> add(const std::string& file, const PeerGpu& gpu, const Text& job, const PeerSample& sample);

  // For a file that names its host only apart from the readings, as a bug report does.
  void name_node_of(const std::string& file, const std::string& host);

  [[nodiscard]] bool is_full() const { return is_full_; }

  std::vector<PeerGpu> finish() &&;

 private:
  struct Thinning {
    std::size_t seen = 0;
    std::size_t stride = 1;
  };

  struct Series {
    PeerGpu gpu;
    std::map<Text, std::size_t> stint_of_job;
    std::vector<Thinning> thinning;  // beside gpu.stints
  };

  struct Node {
    std::string host;
    std::vector<std::string> files;  // while it has no host, or else the first
    std::vector<Series> series;
  };

  std::size_t node_for(const std::string& file, const PeerGpu& gpu, Decimal at);
  std::size_t new_node(const std::string& file);
  void keep(Series& series, const Text& job, const PeerSample& sample);

  std::vector<Node> nodes_;
  std::unordered_map<std::string, std::size_t> by_host_;
  std::unordered_map<std::string, std::size_t> by_uuid_;
  std::unordered_map<std::string, std::size_t> by_path_;
  std::string file_;
  std::optional<std::size_t> node_of_file_;
  Decimal time_in_file_;  // of the last look
  std::size_t gpus_ = 0;
  std::size_t samples_ = 0;
  bool is_full_ = false;  // and has said so
};

}  // namespace gpuward
