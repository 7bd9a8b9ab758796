// Any bytes, through every decoder, reader, rule and view.

#include <cstdint>
#include <cstdlib>

#include "rules/judge.h"
#include "rules/nccl_suspects.h"
#include "sources/nodes.h"
#include "sources/saved_files.h"
#include "views/report_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpuward::MemorySource source({reinterpret_cast<const char*>(data), size});
  gpuward::SavedInput input;
  read_stream(source, "input", input);

  // The input is its own baseline, so that the comparison of runs is reached too.
  const auto baseline =
      std::make_shared<const gpuward::NcclBaseline>(gpuward::NcclBaseline{.runs = tool_reports_in(input).nccl});
  const auto policy_for = [&](const gpuward::Snapshot& node) {
    gpuward::Policy policy = node.policy.value_or(gpuward::Policy{});
    policy.nccl_baseline = baseline;
    return policy;
  };
  gpuward::name_nccl_suspects(input.parts, policy_for);

  gpuward::Report report{.unreadable = std::move(input.unreadable)};
  for (gpuward::Snapshot& node : group_into_nodes(std::move(input.parts))) {
    const gpuward::Policy policy = policy_for(node);
    report.nodes.push_back(judge(std::move(node), policy));
  }
  const std::string output = render_text(report, {}) + render_json(report) + render_nagios(report);
  const bool said_nothing = report.nodes.empty() && report.unreadable.empty();
  if (said_nothing || output.find('\x1b') != std::string::npos) std::abort();
  return 0;
}
