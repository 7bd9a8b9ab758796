#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/why/probes.h"

namespace gpuward::why_job {
namespace {

constexpr std::size_t kMostHoldersShown = 3;
constexpr std::size_t kMostLicences = 16;

// Returns how many the running jobs hold.
std::int64_t add_holders(const Inquiry& inquiry, const std::string& name, Hindrance& found) {
  std::int64_t held = 0;
  for (const Job& other : inquiry.cluster.jobs) {
    if (!contains(other.licences, name) || !other.is_active()) continue;
    const std::int64_t count = count_of(parse_licences(other.licences), name);
    held = std::min(held + count, kHuge);
    if (count == 0 || found.jobs.size() == kMostHoldersShown) continue;
    found.jobs.push_back({other.id, other.state});
    found.details.push_back(fmt::format("{}; it holds {}.", inquiry.progress_of(other), count));
  }
  return held;
}

Licence licence_named(const Cluster& cluster, const std::string& name) {
  if (const Licence* listed = find_in(cluster.licences, name)) return *listed;
  const std::int64_t configured = count_of(parse_licences(cluster.setting("Licenses")), to_lower(name));
  return {.total = configured > 0 ? Number(configured) : std::nullopt};
}

std::optional<Hindrance> shortage_of(const Inquiry& inquiry, const Amount& wanted) {
  Hindrance found{
      .cause = WaitCause::licenses, .waiting = Waiting::helps, .fix = "Wait for a job that holds it to end."};
  const std::int64_t held = add_holders(inquiry, wanted.name, found);
  const Licence licence = licence_named(inquiry.cluster, wanted.name);
  const bool is_stated = inquiry.stated == WaitCause::licenses;
  if (!licence.total || !licence.used)
    inquiry.lacks("licenses", "the count of licence " + wanted.name, "scontrol show licenses");

  if (!licence.total) {
    // A job that backfill has planned for lacks no licence.
    if (!is_stated && (held == 0 || inquiry.job.start)) return std::nullopt;
    found.certain = is_stated;
    found.summary = fmt::format("It {}waits for licence {}, of which it needs {}", is_stated ? "" : "probably ",
                                wanted.name, wanted.count);
    if (held > 0) found.summary += fmt::format(" and running jobs hold {}", held);
    return found;
  }

  const std::int64_t used = licence.used.value_or(held);
  const std::int64_t reserved = is_stated && inquiry.job.reservation.empty() ? licence.reserved.value_or(0) : 0;
  if (wanted.count + used + reserved <= *licence.total) return std::nullopt;
  found.limit = {"Licenses", "the cluster", "license/" + wanted.name, *licence.total, used, wanted.count};
  found.summary = fmt::format("It needs {} of licence {}, and ", wanted.count, wanted.name);
  if (wanted.count > *licence.total) {
    found.waiting = Waiting::futile;
    found.summary += fmt::format("the cluster has only {}", *licence.total);
    found.fix = "Submit it with fewer, or have the count raised.";
  } else {
    found.summary += fmt::format("{} of the cluster's {} {} in use", used, *licence.total, used == 1 ? "is" : "are");
    if (reserved > 0) found.summary += fmt::format(", with {} reserved", reserved);
  }
  return found;
}

}  // namespace

void probe_licences(const Inquiry& inquiry, Findings& findings) {
  Amounts wanted = parse_licences(inquiry.job.licences);
  wanted.resize(std::min(wanted.size(), kMostLicences));
  std::vector<Hindrance> shortages;
  for (const Amount& each : wanted) {
    if (auto shortage = shortage_of(inquiry, each)) shortages.push_back(std::move(*shortage));
  }
  const bool any_will_do = contains(inquiry.job.licences, "|");
  if (any_will_do && shortages.size() < wanted.size()) return;
  if (any_will_do && shortages.size() > 1) shortages = {*std::ranges::min_element(shortages, {}, &Hindrance::waiting)};
  append(findings.obstacles, std::move(shortages));
}

}  // namespace gpuward::why_job
