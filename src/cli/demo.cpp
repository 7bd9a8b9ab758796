#include "demo/demo.h"

#include <memory>

#include "base/address.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/console.h"

namespace gpuward {
namespace {

struct DemoOptions {
  std::string listen = "127.0.0.1:9410";
  std::string speed = "1";
};

void announce(const std::string& url) {
  print_result(
      fmt::format("Open {}\nAll of it is simulated: 40 nodes, their GPUs, faults, users and jobs. No real GPU or "
                  "scheduler is touched.\nCtrl-C ends the demo.\n",
                  url),
      0);
}

int start_demo(const DemoOptions& options) {
  const auto address = parse_host_port(options.listen);
  if (!address) return usage_error("--listen: " + address.error().message);
  if (!is_loopback(address->host))
    return usage_error("--listen: the demo asks for no token, and so listens only on loopback, such as 127.0.0.1:9410");
  const std::int64_t speed = parse_integer(options.speed).value_or(0);
  if (speed < 1 || speed > demo::kGreatestSpeed)
    return usage_error(fmt::format("--speed takes a whole number from 1 to {}", demo::kGreatestSpeed));
  const auto ran = demo::run_demo({options.listen, static_cast<int>(speed)}, announce);
  return ran ? 0 : print_failure(ran.error());
}

}  // namespace

Command demo_command() {
  const auto options = std::make_shared<DemoOptions>();
  return {
      .name = "demo",
      .summary = "Run a hub with a simulated fleet of 40 nodes, to try the web page",
      .examples = "  gpuward demo\n  gpuward demo --listen 127.0.0.1:8000 --speed 5",
      .options = {{"--listen", &options->listen, "An address on loopback (127.0.0.1:9410)", "HOST:PORT"},
                  {"--speed", &options->speed, "Play the script this many times as fast (1)", "N"}},
      .run = [options](const CommonOptions& /*common*/) { return start_demo(*options); },
  };
}

}  // namespace gpuward
