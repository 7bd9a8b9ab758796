#include "codec/json_writer.h"
#include "fleet/search.h"
#include "fleet/shown_node.h"
#include "fleet/survey.h"
#include "hub/route.h"

namespace gpuward::fleet {
namespace {

using Type = Parameter::Type;

HttpResponse get_session(const Call& call) {
  return answer_with(call.caller);
}

HttpResponse get_overview(const Call& call) {
  return answer_with(call.hub.overview());
}

HttpResponse get_map(const Call& call) {
  return answer_with(
      map_of(call.hub.fleet(), call.query.choice<MapMeasure>("measure").value_or(MapMeasure::health), call.now));
}

HttpResponse await_change(const Call& call) {
  Hub& hub = call.hub;
  if (call.query.text("after") != hub.cursor()) return answer_with(Cursor{hub.cursor()});
  return {.later = [&hub](HttpResponse::Reply reply) { hub.await_change(std::move(reply)); }};
}

HttpResponse get_nodes(const Call& call) {
  constexpr std::int64_t kUsualLimit = 200;
  const Query& query = call.query;
  return answer_with(list_nodes(call.hub.fleet(),
                                {query.text("q").value_or(""), query.choice<Verdict>("verdict"),
                                 query.integer("offset").value_or(0), query.integer("limit").value_or(kUsualLimit)},
                                call.now));
}

HttpResponse get_samples(const Call& call) {
  const LiveNode* node = call.hub.fleet().node(call.subject);
  if (node == nullptr) return no_such("node", call.subject);
  return answer_with(ShownNode(call.hub.fleet(), *node, call.now).samples());
}

HttpResponse get_peers(const Call& call) {
  return answer_with(call.hub.peers());
}

HttpResponse get_labs(const Call& call) {
  return answer_with(labs_of(call.hub.fleet(), call.now));
}

HttpResponse get_silences(const Call& call) {
  SilenceList list;
  for (const auto& [id, silence] : call.hub.fleet().silences()) {
    if (static_cast<double>(silence.until) > call.now) list.silences.push_back(silence);
  }
  return answer_with(list);
}

HttpResponse search(const Call& call) {
  constexpr std::int64_t kMostJobs = 8;
  const std::string text(trim(call.query.text("q").value_or("")));
  if (text.empty()) return answer_with(SearchHits{});
  SearchHits found = search_fleet(call.hub.fleet(), Needle(text), call.now);
  if (call.hub.database().problem()) return answer_with(found);
  return from_database<std::vector<FleetJobRow>>(
      call.hub, [text](HubStore& store) { return store.find_jobs(text, kMostJobs); },
      [text, found](const std::vector<FleetJobRow>& jobs) mutable {
        add_job_hits(jobs, Needle(text), found);
        return answer_with(found);
      });
}

// A silent node stays in the list, so that Prometheus shows it as down.
HttpResponse get_targets(const Call& call) {
  std::string json = "[";
  for (const auto& [name, node] : call.hub.fleet().nodes()) {
    const NodeProfile& profile = node.profile();
    if (!profile.metrics_address || node.member.standing != Standing::joined) continue;
    std::map<std::string, std::string> labels{{"__scheme__", profile.metrics_use_tls ? "https" : "http"},
                                              {"node", name}};
    if (profile.cluster) labels["cluster"] = *profile.cluster;
    json_writer::separate(json);
    json += fmt::format(R"({{"targets":[{}],"labels":{}}})", json_writer::write(*profile.metrics_address),
                        json_writer::write(labels));
  }
  return json_answer(json + ']');
}

}  // namespace

Routes present_routes() {
  return {
      {"GET", "/session", "getSession", "Who the caller is, and what they may do", get_session, "Session"},
      {"GET", "/overview", "getOverview", "Counts, use, and what needs attention", get_overview, "Overview"},
      {"GET",
       "/map",
       "getMap",
       "Every GPU, by one measure",
       get_map,
       "FleetMap",
       {choice<MapMeasure>("measure", "By default health")}},
      {"GET",
       "/changes",
       "awaitChange",
       "Answers when anything but readings has changed, or after 25 s",
       await_change,
       "Cursor",
       {{"after", "The cursor of an overview, or of the last answer"}}},
      {"GET",
       "/nodes",
       "listNodes",
       "Nodes, the worst first",
       get_nodes,
       "NodeList",
       {{"q", "Part of a name, cluster, GPU model or driver version"},
        choice<Verdict>("verdict", "Only nodes with this verdict"),
        {.name = "limit", .meaning = "By default 200", .type = Type::integer, .most = 2000},
        {"offset", "How many to pass over", Type::integer}}},
      {"GET", "/nodes/{name}/samples", "getSamples", "A node's readings of the last hour", get_samples, "NodeSamples"},
      {"GET", "/peers", "getPeers", "GPUs that differ from their like, across nodes", get_peers, "FleetPeers"},
      {"GET", "/labs", "listLabs", "Which group owns which GPU", get_labs, "LabList"},
      {"GET", "/silences", "listSilences", "The silences in force", get_silences, "SilenceList"},
      {"GET",
       "/search",
       "search",
       "Nodes, GPUs, open incidents, users and jobs",
       search,
       "SearchHits",
       {{"q", "What to look for"}}},
      {"GET", "/prometheus/targets", "listTargets", "The agents, for Prometheus's http_sd_configs", get_targets,
       "Targets"},
  };
}

}  // namespace gpuward::fleet
