#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "fleet/attention.h"
#include "fleet/shown_node.h"
#include "fleet/whole_job.h"
#include "hub/gpu_detail.h"
#include "hub/route.h"
#include "views/fleet_views.h"

namespace gpuward::fleet {
namespace {

using Type = Parameter::Type;
constexpr std::int64_t kUsualLimit = 200;
constexpr std::int64_t kMostRows = 2000;
constexpr const char* kPastIsMissing = "The hub cannot use its database, so the node's past is missing.";

// The answer is written in the database's thread too.
HttpResponse list_from_database(const Call& call, const std::function<Result<std::string>(HubStore&)>& query) {
  return from_database<std::string>(call.hub, query, [](std::string json) { return json_answer(std::move(json)); });
}

template <class List>
auto presented_as() {
  return [](auto rows) { return present(List{std::move(rows)}); };
}

PastQuery past_of(const Query& query) {
  return {query.text("node"), query.number("since"), std::nullopt, query.integer("limit").value_or(kUsualLimit)};
}

HttpResponse get_node(const Call& call) {
  constexpr std::int64_t kTestsShown = 10;
  constexpr std::int64_t kOthersShown = 100;
  const LiveNode* node = call.hub.fleet().node(call.subject);
  if (node == nullptr) return no_such("node", call.subject);
  NodeDetail known = ShownNode(call.hub.fleet(), *node, call.now).detail();
  if (call.hub.database().problem()) {
    known.problem = kPastIsMissing;
    return answer_with(known);
  }
  const auto add_the_past = [detail = std::move(known)](HubStore& store) mutable -> Result<NodeDetail> {
    const std::string& name = detail.row.name;
    const PastQuery past{.node = name, .limit = kOthersShown};
    const auto fill = [&](auto& list, auto rows) {
      if (rows) {
        list = std::move(*rows);
      } else {
        journal("a query failed: {}", rows.error().message);
        detail.problem = kPastIsMissing;
      }
      return rows.has_value();
    };
    static_cast<void>(fill(detail.incidents, store.incidents({.node = name, .limit = kOthersShown})) &&
                      fill(detail.steps, store.steps(past)) && fill(detail.orders, store.orders(past)) &&
                      fill(detail.tests, store.tests({.node = name, .limit = kTestsShown})) &&
                      fill(detail.stays, store.stays_in(name)));
    return std::move(detail);
  };
  return from_database<NodeDetail>(call.hub, add_the_past, [&hub = call.hub](NodeDetail detail) {
    mark_silences(hub.fleet(), detail.incidents, precise_time_now());
    return answer_with(detail);
  });
}

HttpResponse get_gpu(const Call& call) {
  return with_gpu(call, [](const GpuDetail& gpu) { return answer_with(gpu); });
}

HttpResponse get_ticket(const Call& call) {
  return with_gpu(call, [is_simulated = call.caller.is_simulated](const GpuDetail& gpu) {
    return answer_with(render_ticket(gpu, unix_time_now(), is_simulated));
  });
}

HttpResponse get_incidents(const Call& call) {
  const Decimal since = call.query.number("since");
  const IncidentQuery query{.node = call.query.text("node"),
                            .gpu = call.query.text("gpu"),
                            .is_open = call.query.flag("open"),
                            .since = since ? Number(static_cast<std::int64_t>(*since)) : std::nullopt,
                            .before_id = call.query.integer("before"),
                            .limit = call.query.integer("limit").value_or(kUsualLimit)};
  return from_database<std::vector<FleetIncident>>(
      call.hub, [query](HubStore& store) { return store.incidents(query); },
      [&hub = call.hub](std::vector<FleetIncident> incidents) {
        mark_silences(hub.fleet(), incidents, precise_time_now());
        return answer_with(IncidentList{std::move(incidents)});
      });
}

Result<std::optional<IncidentDetail>> read_incident(HubStore& store, std::int64_t id) {
  constexpr std::int64_t kMostParts = 1000;
  constexpr double kLeadSeconds = 5;
  constexpr double kAftermathSeconds = 3600;  // a node is tested and returned after its incident has cleared
  auto found = store.incidents({.id = id});
  if (!found) return fail(found.error());
  if (found->empty()) return std::nullopt;
  const FleetIncident& incident = found->front();
  IncidentDetail detail{{incident}};
  if (!incident.node) {
    auto parts = store.incidents({.part_of = id, .limit = kMostParts});
    if (!parts) return fail(parts.error());
    detail.parts = std::move(*parts);
  } else if (incident.finding.severity == Severity::critical) {
    const Number end = incident.cleared_at;
    auto steps = store.steps({incident.node, static_cast<double>(incident.opened_at) - kLeadSeconds,
                              end ? Decimal(static_cast<double>(*end) + kAftermathSeconds) : std::nullopt});
    if (!steps) return fail(steps.error());
    const auto is_return = [&](const NodeStep& each) {
      return end && each.step.phase == Phase::in_service && each.step.at >= static_cast<double>(*end);
    };
    const auto first_return = std::find_if(steps->rbegin(), steps->rend(), is_return);
    detail.steps.assign(first_return == steps->rend() ? steps->begin() : first_return.base() - 1, steps->end());
  }
  return detail;
}

HttpResponse get_incident(const Call& call) {
  const Number id = parse_integer(call.subject);
  if (!id) return no_such("incident", call.subject);
  return from_database<std::optional<IncidentDetail>>(
      call.hub, [id](HubStore& store) { return read_incident(store, *id); },
      [&hub = call.hub, id](std::optional<IncidentDetail> detail) {
        if (!detail) return no_such("incident", std::to_string(*id));
        detail->attention = attention_for(hub.fleet(), detail->attention.incident, precise_time_now());
        mark_silences(hub.fleet(), detail->parts, precise_time_now());
        return answer_with(*detail);
      });
}

HttpResponse get_steps(const Call& call) {
  return list_from_database(call, [query = past_of(call.query)](HubStore& store) {
    return store.steps(query).map(presented_as<StepList>());
  });
}

HttpResponse get_tests(const Call& call) {
  return list_from_database(call, [query = past_of(call.query)](HubStore& store) {
    return store.tests(query).map(presented_as<TestList>());
  });
}

HttpResponse get_audit(const Call& call) {
  return list_from_database(call, [query = call.query](HubStore& store) {
    return store.audit(query.integer("limit").value_or(kUsualLimit), query.integer("before"))
        .map(presented_as<AuditList>());
  });
}

HttpResponse get_jobs(const Call& call) {
  const Query& query = call.query;
  const JobQuery jobs{.id = query.text("id"),
                      .kind = query.choice<WorkloadKind>("kind"),
                      .user = query.text("user"),
                      .account = query.text("account"),
                      .name_space = query.text("namespace"),
                      .since = query.number("since"),
                      .until = query.number("until"),
                      .running = query.flag("running"),
                      .grouping = query.choice<JobGrouping>("by"),
                      .order = query.choice<JobOrder>("sort").value_or(JobOrder::wasted),
                      .limit = query.integer("limit").value_or(kUsualLimit),
                      .offset = query.integer("offset").value_or(0)};
  return list_from_database(call, [jobs, node = query.text("node")](HubStore& store) {
    return store.jobs(jobs, node).map(presented_as<FleetJobList>());
  });
}

HttpResponse get_job(const Call& call) {
  const auto read = [number = parse_integer(call.subject)](HubStore& store) {
    std::vector<JobRecord> parts;
    return store.job(number.value_or(0), [&](JobRecord part) { parts.push_back(std::move(part)); })
        .map([&](std::optional<FleetJobRow> row) {
          return row ? Text(present(whole_job(std::move(*row), std::move(parts)))) : std::nullopt;
        });
  };
  return from_database<Text>(call.hub, read, [subject = call.subject](Text json) {
    return json ? json_answer(std::move(*json)) : no_such("job", subject);
  });
}

}  // namespace

Routes past_routes() {
  const Parameter node{"node", "Only this node's"};
  const Parameter since{"since", "Leave out what ended before this time", Type::number};
  const Parameter before{"before", "Only those with a lesser id, for the next page", Type::integer};
  const Parameter limit{.name = "limit", .meaning = "By default 200", .type = Type::integer, .most = kMostRows};
  return {
      {"GET", "/nodes/{name}", "getNode", "A node, its GPUs and its past", get_node, "NodeDetail"},
      {"GET", "/gpus/{uuid}", "getGpu",
       "A GPU in every node that it has been in, by its UUID, the start of that, or its serial number", get_gpu,
       "GpuDetail"},
      {"GET", "/gpus/{uuid}/ticket", "getTicket", "A hardware ticket for the vendor", get_ticket, "Ticket"},
      {"GET",
       "/incidents",
       "listIncidents",
       "Incidents, the newest first",
       get_incidents,
       "IncidentList",
       {node,
        {"gpu", "Only those of the GPU with this UUID"},
        {"open", "Only open ones, or only cleared ones", Type::flag},
        since,
        before,
        limit}},
      {"GET", "/incidents/{id}", "getIncident", "An incident, and what was done about it", get_incident,
       "IncidentDetail"},
      {"GET",
       "/steps",
       "listSteps",
       "Steps in the nodes' life cycles, the newest first",
       get_steps,
       "StepList",
       {node, since, limit}},
      {"GET",
       "/tests",
       "listTests",
       "Runs of the active tests, the newest first",
       get_tests,
       "TestList",
       {node, since, limit}},
      {"GET",
       "/jobs",
       "listJobs",
       "Jobs, each added up over its nodes",
       get_jobs,
       "FleetJobList",
       {{"id", "Only the runs of this job, or the tasks of this array"},
        {"user", "Only this user's"},
        {"account", "Only this Slurm account's, or lab group's"},
        {"namespace", "Only the pods of this namespace"},
        choice<WorkloadKind>("kind", "Only workloads of this kind"),
        node,
        since,
        {"until", "Only those that began before this time", Type::number},
        {"running", "Only those that run, or only those that have ended", Type::flag},
        choice<JobGrouping>("by", "Add them up by this"),
        choice<JobOrder>("sort", "Put the largest, or the latest, first; by default wasted"),
        limit,
        {"offset", "How many to pass over", Type::integer}}},
      {"GET", "/jobs/{number}", "getJob", "A job with its nodes, its slowest GPU and the fault that ended it", get_job,
       "FleetJob"},
      {"GET",
       "/audit",
       "listAudit",
       "Who did what, the newest first",
       get_audit,
       "AuditList",
       {before, limit},
       "",
       Role::operator_},
  };
}

}  // namespace gpuward::fleet
