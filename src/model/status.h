#pragma once

#include <array>
#include <string>
#include <vector>

#include "model/life_cycle.h"
#include "model/report.h"

namespace gpuward {

// The lines of one code on one device, in this boot.
struct CodeCount {
  std::string code;  // "xid:79"
  std::optional<PciAddress> pci;
  std::uint64_t count = 0;
  Decimal last_uptime;
  Text name;
  Number pid;  // of the latest process that its lines named
};

struct SiteCheckState {
  std::string name;
  Verdict result = Verdict::unknown;
};

struct LifeCycleStatus {
  Mode mode = Mode::report;
  Phase phase = Phase::in_service;
  Obstacle obstacle = Obstacle::none;
  Flag scheduler_answers;  // nothing until it has been asked
};

// What a running agent knows right now.
struct AgentStatus {
  std::string version;
  std::string root;  // its --root
  NodeReport report;
  std::vector<Decimal> sample_ages;  // beside report.gpus, in seconds; nothing for a GPU with no sample
  double freshness_s = 0;            // an older sample is not shown
  double newest_sample_age = 0;
  Text library_version;
  Decimal uptime;
  std::int64_t now = 0;  // seconds since 1970
  std::int64_t started_at = 0;
  Number expected_gpus;
  std::vector<CodeCount> codes;
  std::vector<SiteCheckState> site_checks;
  std::vector<std::string> unsupported_fields;  // of the counters file

  std::optional<LifeCycleStatus> life_cycle;  // nothing on a node with no scheduler
  bool paused = false;
  bool driver_answers = false;
  bool storage_works = false;
  bool config_is_current = true;  // false after a reload was refused
  std::uint64_t samples = 0;
  std::uint64_t driver_restarts = 0;
  std::uint64_t notifications_waiting = 0;

  [[nodiscard]] bool is_fresh(GpuRef gpu) const { return sample_ages.at(gpu) && sample_ages[gpu] <= freshness_s; }

  // The report without the readings that have gone stale.
  [[nodiscard]] NodeReport fresh_report() const {
    NodeReport fresh = report;
    for (GpuRef gpu = 0; gpu < fresh.gpus.size(); ++gpu) {
      if (!is_fresh(gpu)) fresh.gpus[gpu] = identity_of(fresh.gpus[gpu]);
    }
    return fresh;
  }
};

}  // namespace gpuward
