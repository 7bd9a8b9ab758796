#include "slurm/why/limit_kinds.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace gpuward::why_job {
namespace {

using enum LimitKind::Measure;
using enum LimitKind::Rule;

constexpr auto kKinds = std::to_array<LimitKind>({
    {"GrpTRES", "GrpTRES", "grp*", resource, shared},
    {"GrpTRESMins", "GrpTRESMins", "grp*minutes", resource_minutes, budget},
    {"GrpTRESRunMins", "GrpTRESRunMins", "grp*runminutes", resource_minutes, shared},
    {"GrpJobs", "GrpJobs", "grpjobs", jobs, shared},
    {"GrpSubmitJobs", "GrpSubmitJobs", "grpsubmitjobs", submitted_jobs, shared},
    {"GrpWall", "GrpWall", "grpwall", minutes, budget},
    {"MaxTRESPJ", "MaxTRESPerJob", "max*perjob", resource, most},
    {"MaxTRESPN", "MaxTRESPerNode", "max*pernode", resource_per_node, most},
    {"MaxTRESMinsPJ", "MaxTRESMinsPerJob", "max*minutesperjob", resource_minutes, most},
    {"MaxTRESPU", "MaxTRESPerUser", "max*peruser", resource, shared},
    {"MaxTRESPA", "MaxTRESPerAccount", "max*peraccount", resource, shared},
    {"MaxTRESRunMinsPU", "MaxTRESRunMinsPerUser", "max*runminsperuser", resource_minutes, shared},
    {"MaxTRESRunMinsPA", "MaxTRESRunMinsPerAccount", "max*runminsperaccount", resource_minutes, shared},
    {"MinTRESPJ", "MinTRESPerJob", "min*", resource, least},
    {"MaxJobs", "MaxJobs", "maxjobs", jobs, shared},
    {"MaxJobsPU", "MaxJobsPerUser", "maxjobsperuser", jobs, shared},
    {"MaxJobsPA", "MaxJobsPerAccount", "maxjobsperaccount", jobs, shared},
    {"MaxSubmitJobs", "MaxSubmitJobs", "maxsubmitjob", submitted_jobs, shared},
    {"MaxSubmitJobsPU", "MaxSubmitJobsPerUser", "maxsubmitjobperuser", submitted_jobs, shared},
    {"MaxSubmitJobsPA", "MaxSubmitJobsPerAccount", "maxsubmitjobsperaccount", submitted_jobs, shared},
    {"MaxWallPJ", "MaxWall", "maxwalldurationperjob", minutes, most},
});

struct Resource {
  std::string_view in_reason;
  std::string_view name;
  std::string_view noun;
};

constexpr auto kResources = std::to_array<Resource>({
    {"cpu", "cpu", "CPUs"},
    {"mem", "mem", "memory"},
    {"memory", "mem", "memory"},
    {"node", "node", "nodes"},
    {"gres", "gres/", "GPUs or another generic resource"},
    {"license", "license/", "licences"},
    {"energy", "energy", "energy"},
    {"bb", "bb/", "burst buffer space"},
    {"billing", "billing", "billing units"},
    {"unknown", "", "a resource"},
});

}  // namespace

const LimitKind* find_limit_kind(std::string_view key) {
  const auto* found = std::ranges::find(kKinds, key, &LimitKind::key);
  return found == kKinds.end() ? nullptr : found;
}

std::optional<LimitReason> parse_limit_reason(std::string_view reason) {
  const std::string lower = to_lower(reason.substr(0, reason.find(',')));
  std::string_view rest = lower;
  const bool of_qos = !take(rest, "assoc");  // those that begin with "Max" are a QOS's too
  take(rest, "qos");
  for (const std::string_view ending : {"limit", "notsatisfied"}) {
    if (rest.ends_with(ending)) rest.remove_suffix(ending.size());
  }
  for (const LimitKind& kind : kKinds) {
    if (kind.reason == rest) return LimitReason{of_qos, &kind, "", kind.measure == minutes ? "time" : "jobs"};
    for (const Resource& each : kResources) {
      if (replace_all(kind.reason, "*", each.in_reason) == rest)
        return LimitReason{of_qos, &kind, each.name, each.noun};
    }
  }
  return std::nullopt;
}

}  // namespace gpuward::why_job
