#pragma once

#include <memory>

#include "config/config.h"
#include "net/http.h"
#include "views/metrics.h"

namespace gpuward {

// The configuration with every file that it names read and checked, so that a reload takes all of it or none.
struct AgentSettings {
  Config config;
  DcgmMetrics dcgm;
  Text token;
  std::shared_ptr<TlsIdentity> tls;
};

Result<AgentSettings> prepare_settings(Config config);

Result<std::string> read_token_file(const std::string& path);

}  // namespace gpuward
