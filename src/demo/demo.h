#pragma once

#include <functional>
#include <string>

#include "base/result.h"

namespace gpuward::demo {

constexpr int kGreatestSpeed = 30;

struct DemoSettings {
  std::string listen;  // on loopback, since anyone who reaches the hub is an operator
  int speed = 1;
};

// Runs a hub and a simulated fleet until SIGTERM or SIGINT, and leaves nothing behind. `on_ready` is given the hub's
// URL, in another thread, once every node has reported.
Result<void> run_demo(const DemoSettings& settings, const std::function<void(const std::string& url)>& on_ready);

}  // namespace gpuward::demo
