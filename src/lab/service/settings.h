#pragma once

#include <functional>
#include <string>

#include "model/report.h"

namespace gpuward::lab {

struct ServiceSettings {
  std::string state_dir;
  std::string root;    // of the sys and dev in which the GPUs are
  Text docker_socket;  // nothing for the usual one
  std::function<NodeReport()> judge_node;
  std::function<void(std::string_view)> journal;
  std::function<void()> on_ready;
};

}  // namespace gpuward::lab
