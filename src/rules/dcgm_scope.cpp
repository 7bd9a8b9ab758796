#include "rules/dcgm_scope.h"

#include <algorithm>
#include <set>

#include "base/text.h"

namespace gpuward {
namespace {

// These print one bare result for the node, however few GPUs are at fault.
bool is_deployment_check(std::string_view test) {
  constexpr auto kChecks = std::to_array<std::string_view>({"Denylist", "Blacklist", "NVML Library", "CUDA ",
                                                            "Permissions", "Persistence", "Environment", "Page Retire",
                                                            "Graphics Proc", "Inforom", "Fabric Manager", "software"});
  return std::ranges::any_of(kChecks, [&](std::string_view name) { return test.starts_with(name); });
}

}  // namespace

std::vector<GpuRef> others_covered_by(const DcgmResult& result, Severity severity, const DcgmReport& report,
                                      const Snapshot& node) {
  if (report.command != "dcgmi diag") return {};
  const bool is_deployment = is_deployment_check(result.test);
  if (is_deployment && (result.gpu || severity != Severity::critical)) return {};

  // From DCGM 4 on, a result without a GPU only sums up those with one.
  std::string_view version = report.version ? std::string_view(*report.version) : "";
  const bool sums_up = take_unsigned(version) >= 4;
  std::set<Number> tested;
  std::set<Number> spoken_for;
  bool is_for_all = !result.gpu;
  for (const DcgmResult& other : report.results) {
    const bool is_bare = other.message.empty();
    if (other.gpu && is_bare && !is_deployment_check(other.test)) tested.insert(other.gpu);
    if (other.test != result.test) continue;
    if (other.gpu && is_bare) return {};  // the test gives each GPU its own result
    if (other.gpu) spoken_for.insert(other.gpu);
    is_for_all = is_for_all || (!sums_up && !other.gpu && is_bare && other.status >= result.status);
  }
  std::vector<GpuRef> covered;
  for (GpuRef gpu = 0; is_for_all && gpu < node.gpus.size(); ++gpu) {
    const Number index = node.gpus[gpu].index;
    if (!spoken_for.contains(index) && (tested.empty() || !index || tested.contains(index))) covered.push_back(gpu);
  }
  return covered;
}

}  // namespace gpuward
