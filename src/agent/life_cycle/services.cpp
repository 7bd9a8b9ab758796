#include "agent/life_cycle/services.h"

#include "agent/life_cycle/program.h"
#include "base/host_program.h"
#include "kubernetes/loop/gpu_operator.h"

namespace gpuward {
namespace {

constexpr Seconds kTimeout{180};

// Stands for them in the stored list of services.
constexpr std::string_view kOperatorClients = "the GPU Operator's pods";

Result<void> systemctl(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), "systemctl");
  return run_program(on_host(std::move(arguments)), kTimeout);
}

Result<void> set_running(const Site& site, const std::string& service, bool runs) {
  if (service != kOperatorClients) return systemctl({runs ? "start" : "stop", "--", service});
  auto client = k8s::Client::open(site.kubernetes_access());
  if (!client) return fail(client.error());
  return runs ? k8s::resume_operator_clients(*client, site.node_name())
              : k8s::pause_operator_clients(*client, site.node_name(), kTimeout);
}

}  // namespace

Result<void> stop_services(const Site& site, std::vector<std::string> units, std::vector<std::string>& stopped,
                           const KeepServices& keep) {
  if (site.is_on_kubernetes()) units.emplace(units.begin(), kOperatorClients);
  for (const std::string& service : units) {
    if (service != kOperatorClients && !systemctl({"is-active", "--quiet", "--", service})) continue;
    stopped.push_back(service);
    if (!keep(stopped)) return fail("cannot write down that {} is to be started again", service);
    if (auto done = set_running(site, service, false); !done) return done;
  }
  return {};
}

Result<void> start_services(const Site& site, const std::vector<std::string>& stopped) {
  Result<void> all;
  for (auto service = stopped.rbegin(); service != stopped.rend(); ++service) {
    if (const auto started = set_running(site, *service, true); !started)
      all = fail("{} did not start again: {}", *service, started.error().message);
  }
  return all;
}

}  // namespace gpuward
