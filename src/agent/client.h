#pragma once

#include <string>

#include "base/result.h"
#include "base/time.h"
#include "model/job_report.h"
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
constexpr std::string_view kJobs = "/local/jobs";
constexpr std::string_view kSaveJobs = "/local/save-jobs";
constexpr std::string_view kJobEnded = "/local/job-ended";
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

  // One page of the caller's own records, or for root of everyone's.
  [[nodiscard]] Result<JobAnswer> jobs(const JobQuery& query, Seconds timeout) const;
  // Has the agent bring the stored records up to date. Gives the reason, if they may be behind all the same.
  [[nodiscard]] Result<Text> save_jobs(Seconds timeout) const;

 private:
  std::string socket_;
};

}  // namespace gpuward
