// Any bytes, through every decoder, reader, rule and view.

#include <cstdint>
#include <cstdlib>

#include "rules/judge.h"
#include "sources/nodes.h"
#include "sources/saved_files.h"
#include "views/report_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpuward::MemorySource source({reinterpret_cast<const char*>(data), size});
  gpuward::SavedInput input;
  read_stream(source, "input", input);

  gpuward::Report report{.unreadable = std::move(input.unreadable)};
  for (gpuward::Snapshot& node : group_into_nodes(std::move(input.parts))) {
    const gpuward::Policy policy = node.policy.value_or(gpuward::Policy{});
    report.nodes.push_back(judge(std::move(node), policy));
  }
  const std::string output = render_text(report, {}) + render_json(report) + render_nagios(report);
  const bool said_nothing = report.nodes.empty() && report.unreadable.empty();
  if (said_nothing || output.find('\x1b') != std::string::npos) std::abort();
  return 0;
}
