#include "agent/routes.h"

#include <openssl/crypto.h>
#include <unistd.h>

#include "agent/client.h"
#include "base/text.h"
#include "codec/peer_codec.h"
#include "codec/status_codec.h"
#include "sources/job_mapping.h"
#include "views/agent_views.h"

namespace gpuward {
namespace {

constexpr const char* kJson = "application/json";

bool is_token(std::string_view given, const std::string& token) {
  return given.size() == token.size() && CRYPTO_memcmp(given.data(), token.data(), token.size()) == 0;
}

AgentStatus without_readings(AgentStatus status) {
  for (Gpu& gpu : status.report.gpus) gpu = identity_of(gpu);
  return status;
}

// Nothing for root, for the agent's own user, and on the network, where the token decides.
Number ordinary_user(const HttpRequest& request) {
  return request.peer_uid == 0U || request.peer_uid == ::geteuid() ? Number() : Number(request.peer_uid);
}

std::string render_metrics(Agent& agent, Number only_user) {
  const AgentStatus& status = agent.status();
  const std::vector<Holding> everyones = agent.accountant().holdings();
  std::vector<Holding> own;
  if (only_user)
    std::ranges::copy_if(everyones, std::back_inserter(own),
                         [&](const Holding& holding) { return holding.workload.uid == only_user; });
  const std::vector<Holding>& holdings = only_user ? own : everyones;
  const JobsConfig& config = agent.settings().config.jobs;
  DeviceUsers users{.pods = pods_by_device(holdings, config.pod_uid_label), .shows_shares = config.pod_shares};
  if (config.job_mapping_dir && !only_user) users.jobs = read_job_mapping(*config.job_mapping_dir);
  add_slurm_jobs(holdings, users.jobs);

  MetricsPage page;
  agent.settings().dcgm.write(status, users, page);
  write_own_metrics(status, page);
  if (const auto uplink = agent.uplink().status()) write_uplink_metrics(*uplink, page);
  write_workload_metrics(holdings, page);
  write_lab_metrics(agent.accountant().lab(), everyones, page);  // as lab status shows them to anyone
  return page.take();
}

// Other users' jobs still set their GPUs apart, under names that say nothing.
std::vector<PeerGpu> peers_for(Agent& agent, Number only_user) {
  std::vector<PeerGpu> gpus = agent.peers();
  if (!only_user) return gpus;
  std::map<std::string, std::string> shown_as;
  for (const Holding& holding : agent.accountant().holdings()) {
    if (holding.workload.uid == only_user) shown_as[holding.workload.short_id()] = holding.workload.short_id();
  }
  for (PeerGpu& gpu : gpus) {
    for (Stint& stint : gpu.stints) {
      if (stint.job)
        stint.job = shown_as.emplace(*stint.job, fmt::format("other-{}", shown_as.size() + 1)).first->second;
    }
  }
  return gpus;
}

HttpResponse answer_about_jobs(Accountant& accountant, const HttpRequest& request) {
  auto query = from_json<JobQuery>(request.body);
  if (!query) return {400, query.error().message};
  query->owner = ordinary_user(request);
  return {.later = [&accountant, query = std::move(*query)](const HttpResponse::Reply& reply) {
    accountant.answer(query, [reply](const Result<std::string>& json) {
      reply(json ? HttpResponse{200, *json, kJson} : HttpResponse{503, json.error().message});
    });
  }};
}

HttpResponse save_jobs(Accountant& accountant) {
  return {.later = [&accountant](const HttpResponse::Reply& reply) {
    accountant.bring_up_to_date([&accountant, reply] { reply({200, accountant.problem().value_or("")}); });
  }};
}

HttpResponse read_only(Agent& agent, const HttpRequest& request) {
  if (request.method != "GET") return {405, "only GET is allowed\n"};
  // Alive, whatever the GPUs do: a supervisor that kills the agent for a sick GPU silences the report of it.
  if (request.path == "/healthz" || request.path == "/health") return {200, "ok\n"};
  if (request.path == "/v1/status") return {200, render_status_json(agent.status(), agent.uplink().status()), kJson};
  if (request.path != "/metrics") return {404, "try /metrics, /healthz or /v1/status\n"};
  return {200, render_metrics(agent, ordinary_user(request)), "text/plain; version=0.0.4; charset=utf-8"};
}

HttpResponse control(Agent& agent, const HttpRequest& request) {
  if (request.path == socket_route::kPause) {
    return agent.pause(parse_duration(request.body))
               ? HttpResponse{}
               : HttpResponse{202, "the process that holds the driver has not ended"};
  }
  if (request.path == socket_route::kSaveJobs) return save_jobs(agent.accountant());
  if (request.path == socket_route::kResume) {
    if (const auto resumed = agent.resume(); !resumed) return {409, resumed.error().message};
  } else if (request.path == socket_route::kJobEnded) {
    if (parse_integer(request.body) <= 0) return {400, "that is no job's number"};
    agent.accountant().on_end_of_job(std::string(trim(request.body)));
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
  if (token && !request.path.starts_with("/health") && !is_token(request.bearer_token(), *token))
    return {401, "a bearer token is required\n"};
  return read_only(agent, request);
}

HttpResponse answer_local(Agent& agent, const HttpRequest& request) {
  if (request.path == socket_route::kState) return {200, to_json(agent.status()), kJson};
  if (request.path == socket_route::kVerdict) return {200, to_json(without_readings(agent.status())), kJson};
  if (!request.peer_uid) return {403, "the caller's user cannot be told"};
  if (request.path == socket_route::kPeers) return {200, encode_peers(peers_for(agent, ordinary_user(request))), kJson};
  if (request.method != "POST") return read_only(agent, request);
  if (request.path == socket_route::kJobs) return answer_about_jobs(agent.accountant(), request);
  if (ordinary_user(request)) return {403, "only root may do that"};
  return control(agent, request);
}

}  // namespace gpuward
