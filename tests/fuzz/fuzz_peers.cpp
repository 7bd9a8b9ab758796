// Any bytes, through the readers of scrapes and nvidia-smi's loops, the comparison and both views.

#include <cstdint>
#include <cstdlib>

#include "sources/peer_files.h"
#include "usage/peers/compare.h"
#include "views/peers_views.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  gpuward::MemorySource source({reinterpret_cast<const char*>(data), size});
  gpuward::PeerInput input = read_peer_stream(source, "input");
  gpuward::PeerReport report = compare_peers(input.gpus);
  report.unreadable = std::move(input.unreadable);
  const std::string output = render_peers_text(report, {}) + render_peers_json(report);
  if (output.find('\x1b') != std::string::npos) std::abort();
  return 0;
}
