#pragma once

#include <string>

#include "base/result.h"
#include "base/time.h"
#include "model/peers.h"
#include "model/status.h"

namespace gpuward {

// What the commands say to the agent. Not an interface for other programs.
namespace socket_route {
constexpr std::string_view kState = "/local/state";
constexpr std::string_view kVerdict = "/local/verdict";
constexpr std::string_view kPeers = "/local/peers";
constexpr std::string_view kPause = "/local/pause";
constexpr std::string_view kResume = "/local/resume";
constexpr std::string_view kAccept = "/local/accept";
}  // namespace socket_route

class AgentClient {
 public:
  explicit AgentClient(const std::string& state_dir) : socket_(socket_in(state_dir)) {}

  static std::string socket_in(const std::string& state_dir) { return state_dir + "/agent.sock"; }

  [[nodiscard]] Result<AgentStatus> status(Seconds timeout) const;
  // The same without the GPUs' readings, which take most of the time.
  [[nodiscard]] Result<AgentStatus> verdict(Seconds timeout) const;
  [[nodiscard]] Result<std::vector<PeerGpu>> peers(Seconds timeout) const;

  // Asks again for as long as the agent says that it is not done, up to the timeout.
  [[nodiscard]] Result<void> tell(std::string_view route, const std::string& argument, Seconds timeout) const;

 private:
  std::string socket_;
};

}  // namespace gpuward
