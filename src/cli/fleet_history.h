#pragma once

#include <string>

#include "cli/hub_client.h"

namespace gpuward {

struct HistoryOptions {
  std::string subject;  // a GPU, or with a hub also a node
  std::string since;
  bool tests = false;
  bool steps = false;
  bool ticket = false;
  HubOptions hub;
};

// `gpuward history --hub`.
int show_fleet_history(const HistoryOptions& options, const CommonOptions& common);

}  // namespace gpuward
