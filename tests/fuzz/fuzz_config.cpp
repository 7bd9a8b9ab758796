#include <cstdint>

#include "config/config.h"
#include "formats/counters_file.h"
#include "kubernetes/kubeconfig.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (const auto config = gpuward::parse_config({reinterpret_cast<const char*>(data), size}, "gpuward.toml")) {
    static_cast<void>(config->policy_for("gpu07.example.org", 0));
  }
  static_cast<void>(gpuward::parse_counters_file({reinterpret_cast<const char*>(data), size}, "counters.csv"));
  const std::array files{gpuward::k8s::KubeconfigFile{"config", {reinterpret_cast<const char*>(data), size}}};
  static_cast<void>(gpuward::k8s::read_kubeconfig(files, std::nullopt));
  return 0;
}
