// Any bytes, through the trace reader, every policy and both views.

#include <cstdint>
#include <cstdlib>

#include "remedy/replay/replay.h"
#include "sources/trace_files.h"
#include "views/replay_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpuward::MemorySource source({reinterpret_cast<const char*>(data), size});
  const auto trace = read_trace(source, "input");
  if (!trace) return 0;
  const gpuward::Replay result = replay(*trace, {}, {}).value();
  for (const auto& [name, policy, cap, figures] : result.policies) {
    const std::int64_t repeats = figures.repeats_in_service + figures.repeats_while_out + figures.repeats_found;
    if (figures.most_drained > cap || repeats != result.recorded.repeats) std::abort();
  }
  const std::string output = render_replay_text(result, {}) + render_replay_json(result);
  if (output.find('\x1b') != std::string::npos) std::abort();
  return 0;
}
