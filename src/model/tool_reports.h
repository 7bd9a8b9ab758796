#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "model/evidence.h"
#include "model/gpu.h"

// What other programs' tests say of a node, as they said it. The rules decide what it means.

namespace gpuward {

enum class Completion { cut_off, failed, complete };
constexpr auto names_of(Completion /*unused*/) {
  return std::to_array<std::string_view>({"cut-off", "failed", "complete"});
}

enum class DcgmStatus { skip, pass, warn, fail };
constexpr auto names_of(DcgmStatus /*unused*/) {
  return std::to_array<std::string_view>({"skip", "pass", "warn", "fail"});
}

// One test or health watch, for one GPU or for all.
struct DcgmResult {
  std::string source;
  std::string test;
  DcgmStatus status = DcgmStatus::skip;
  Number gpu;  // DCGM's id, which is the driver's index
  std::string message;
};

struct DcgmReport {
  std::string source;
  std::string command;  // "dcgmi diag", "dcgmi health", or "dcgmi" for a complaint that either could make
  Text version;
  Completion completion = Completion::cut_off;
  Text failure;  // why dcgmi could not do its job
  std::vector<DcgmResult> results;
};

// The better of the out-of-place and in-place figures for one message size.
struct NcclSize {
  std::int64_t bytes = 0;
  double busbw = 0;  // GB/s, as are all bandwidths here
};

// One run of an nccl-tests program. Each host that took part holds a copy, and `source` tells which are the same run.
struct NcclRun {
  std::string source;
  Text collective;  // "all_reduce"
  Number ranks;
  std::int64_t host_count = 0;
  std::vector<std::string> hosts;  // of a large run, only the first host's copy has them all
  std::vector<NcclSize> sizes;     // the largest, ascending
  Decimal average_busbw;
  Decimal peak_busbw;
  Number wrong;  // absent if results were not checked
  Completion completion = Completion::cut_off;
  std::optional<Evidence> first_wrong;
  std::optional<Evidence> failure;
  std::optional<Evidence> below_own_minimum;  // the run was given NCCL_TESTS_MIN_BW, and missed it

  // If the run went badly: those of its hosts to which other runs point. See rules/nccl_suspects.h.
  std::vector<std::string> suspects;
};

struct ToolReports {
  std::vector<DcgmReport> dcgm;
  std::vector<NcclRun> nccl;

  [[nodiscard]] bool empty() const { return dcgm.empty() && nccl.empty(); }
  [[nodiscard]] bool all_complete() const;
};

// What `check --baseline` gave: a bus bandwidth, or earlier good runs.
struct NcclBaseline {
  Decimal busbw;
  std::vector<NcclRun> runs;
};

}  // namespace gpuward
