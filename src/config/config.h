#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "config/agent_config.h"
#include "config/hub_config.h"
#include "config/jobs_config.h"
#include "config/kubernetes_config.h"
#include "config/remedy_config.h"
#include "config/test_config.h"
#include "model/policy.h"

namespace gpuward {

constexpr std::string_view kDefaultConfigPath = "/etc/gpuward/gpuward.toml";

struct Config {
  struct Expectation {
    Hosts hosts;
    Number gpus;
    Number nvlinks_per_gpu;
    Number infiniband_ports;
    Decimal nccl_busbw_in_node;
    Decimal nccl_busbw_between_nodes;
  };
  struct DatedOverride {
    Hosts hosts;
    Override rule;
    Number ends_at;  // seconds since 1970
  };

  Seconds timeout{10};
  Seconds boot_grace{Policy{}.boot_grace_seconds};
  std::vector<Expectation> expectations;
  std::vector<DatedOverride> overrides;
  AgentConfig agent;
  TestConfig test;
  RemedyConfig remedy;
  SlurmConfig slurm;
  KubernetesConfig kubernetes;
  JobsConfig jobs;
  UplinkConfig uplink;
  HubConfig hub;

  // For each count, the first entry that matches the host and sets it wins.
  [[nodiscard]] Policy policy_for(const Text& host, std::int64_t now) const;
};

// An error names `file`, the line and the cause.
Result<Config> parse_config(std::string_view text, const std::string& file);

}  // namespace gpuward
