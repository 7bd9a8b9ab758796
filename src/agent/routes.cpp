#include "agent/routes.h"

#include <openssl/crypto.h>
#include <unistd.h>

#include "agent/client.h"
#include "base/text.h"
#include "codec/peer_codec.h"
#include "codec/status_codec.h"
#include "views/agent_views.h"

namespace gpuward {
namespace {

constexpr const char* kJson = "application/json";

bool has_token(std::string_view authorization, const std::string& token) {
  if (to_lower(take_word(authorization)) != "bearer") return false;
  const std::string_view given = trim(authorization);
  return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

AgentStatus without_readings(AgentStatus status) {
  for (Gpu& gpu : status.report.gpus) gpu = identity_of(gpu);
  return status;
}

HttpResponse read_only(Agent& agent, const HttpRequest& request) {
  if (request.method != "GET") return {405, "only GET is allowed\n"};
  // Alive, whatever the GPUs do: a supervisor that kills the agent for a sick GPU silences the report of it.
  if (request.path == "/healthz" || request.path == "/health") return {200, "ok\n"};
  if (request.path == "/v1/status") return {200, render_status_json(agent.status()), kJson};
  if (request.path != "/metrics") return {404, "try /metrics, /healthz or /v1/status\n"};
  MetricsPage page;
  const AgentStatus& status = agent.status();
  agent.settings().dcgm.write(status, page);
  write_own_metrics(status, page);
  return {200, page.take(), "text/plain; version=0.0.4; charset=utf-8"};
}

HttpResponse control(Agent& agent, const HttpRequest& request) {
  if (request.path == socket_route::kPause) {
    return agent.pause(parse_duration(request.body))
               ? HttpResponse{}
               : HttpResponse{202, "the process that holds the driver has not ended"};
  }
  if (request.path == socket_route::kResume) {
    agent.resume();
  } else if (request.path != socket_route::kAccept) {
    return {404, "this agent does not know that request; is it older than this command?"};
  } else if (!request.body.empty()) {
    if (const auto accepted = agent.accept_repair(request.body); !accepted) return {409, accepted.error().message};
  } else if (const AgentStatus& status = agent.status(); !status.driver_answers) {
    return {409, "the driver gives no answer, so there is no state of the node to accept"};
  } else if (!agent.accept_baseline()) {
    return {202, "the node has not been read afresh"};
  }
  return {};
}

}  // namespace

HttpResponse answer_network(Agent& agent, const HttpRequest& request) {
  const Text& token = agent.settings().token;
  if (token && !request.path.starts_with("/health") && !has_token(request.authorization, *token))
    return {401, "a bearer token is required\n"};
  return read_only(agent, request);
}

HttpResponse answer_local(Agent& agent, const HttpRequest& request) {
  if (request.path == socket_route::kState) return {200, to_json(agent.status()), kJson};
  if (request.path == socket_route::kVerdict) return {200, to_json(without_readings(agent.status())), kJson};
  if (request.path == socket_route::kPeers) return {200, encode_peers(agent.peers()), kJson};
  if (request.method != "POST") return read_only(agent, request);
  if (request.peer_uid != 0U && request.peer_uid != ::geteuid()) return {403, "only root may do that"};
  return control(agent, request);
}

}  // namespace gpuward
