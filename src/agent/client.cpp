#include "agent/client.h"

#include <thread>

#include "base/files.h"
#include "codec/peer_codec.h"
#include "codec/status_codec.h"
#include "net/http.h"

namespace gpuward {
namespace {

Result<HttpResponse> ask(const std::string& socket, const HttpRequest& request, Seconds timeout) {
  if (!path_exists(socket)) return fail("no agent is running: there is no {}", socket);
  auto answer = ask_socket(socket, request, timeout);
  if (!answer) return fail("the agent at {} does not answer: {}", socket, answer.error().message);
  if (answer->status / 100 != 2) return fail("{}", answer->body);
  return answer;
}

Result<AgentStatus> ask_status(const std::string& socket, std::string_view route, Seconds timeout) {
  return ask(socket, {.path = std::string(route)}, timeout).and_then([](const HttpResponse& answer) {
    return from_json<AgentStatus>(answer.body);
  });
}

}  // namespace

Result<AgentStatus> AgentClient::status(Seconds timeout) const {
  auto status = ask_status(socket_, socket_route::kState, timeout);
  if (status) status->report = status->fresh_report();
  return status;
}

Result<AgentStatus> AgentClient::verdict(Seconds timeout) const {
  return ask_status(socket_, socket_route::kVerdict, timeout);
}

Result<JobAnswer> AgentClient::jobs(const JobQuery& query, Seconds timeout) const {
  return ask(socket_, {.method = "POST", .path = std::string(socket_route::kJobs), .body = to_json(query)}, timeout)
      .and_then([](const HttpResponse& answer) { return from_json<JobAnswer>(answer.body); });
}

Result<Text> AgentClient::save_jobs(Seconds timeout) const {
  return ask(socket_, {.method = "POST", .path = std::string(socket_route::kSaveJobs)}, timeout)
      .map([](const HttpResponse& answer) { return answer.body.empty() ? Text() : answer.body; });
}

Result<std::vector<PeerGpu>> AgentClient::peers(Seconds timeout) const {
  const auto answer = ask(socket_, {.path = std::string(socket_route::kPeers)}, timeout);
  return answer ? decode_peers(answer->body) : fail(answer.error());
}

Result<void> AgentClient::tell(std::string_view route, const std::string& argument, Seconds timeout) const {
  constexpr unsigned kNotDone = 202;
  constexpr Seconds kPause{0.05};
  const Deadline deadline = deadline_in(timeout);
  while (true) {
    const auto answer = ask(socket_, {.method = "POST", .path = std::string(route), .body = argument}, timeout);
    if (!answer) return fail(answer.error());
    if (answer->status != kNotDone) return {};
    if (time_left(deadline) < kPause) return fail("{} after {}", answer->body, format_duration(timeout));
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace gpuward
