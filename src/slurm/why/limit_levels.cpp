#include "slurm/why/limit_levels.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

namespace gpuward::why_job {
namespace {

constexpr std::string_view kCommand = "scontrol show assoc_mgr";
constexpr int kDeepestAccount = 32;

// 22.05 names a user by number, later versions as "name(number)".
bool is_own(const Limit& limit, const Job& job) {
  if (limit.key.ends_with("PA")) return limit.subject == job.account;
  if (!limit.key.ends_with("PU")) return true;
  return limit.subject == job.uid || limit.subject.substr(0, limit.subject.find('(')) == job.user;
}

// A limit for each user shows only beside those who have used the QOS, so anyone's entry gives its value.
std::vector<Limit> limits_for(const std::vector<Limit>& listed, const Job& job) {
  std::map<std::pair<std::string_view, std::string_view>, Limit> chosen;
  for (const Limit& limit : listed) {
    const auto [entry, is_new] = chosen.try_emplace({limit.key, limit.resource}, limit);
    if (is_own(limit, job)) {
      entry->second = limit;
    } else if (is_new) {
      entry->second.used.reset();
    }
  }
  std::vector<Limit> limits;
  limits.reserve(chosen.size());
  for (auto& [key, limit] : chosen) limits.push_back(std::move(limit));
  return limits;
}

const Association* find_association(const Cluster& cluster, std::string_view account, std::string_view user,
                                    std::string_view partition) {
  const auto found = std::ranges::find_if(cluster.associations, [&](const Association& each) {
    return each.account == account && each.user == user && each.partition == partition;
  });
  return found == cluster.associations.end() ? nullptr : &*found;
}

void add_associations(const Inquiry& inquiry, const Place& place, std::vector<LimitLevel>& levels) {
  const Job& job = inquiry.job;
  const Association* own = find_association(inquiry.cluster, job.account, job.user, place.name);
  if (own == nullptr) own = find_association(inquiry.cluster, job.account, job.user, "");
  if (own != nullptr) {
    levels.push_back({false, fmt::format("user {} in account {}", job.user, job.account),
                      fmt::format("user {} where account={}{}", shell_word(job.user), shell_word(job.account),
                                  own->partition.empty() ? "" : " partition=" + shell_word(own->partition)),
                      own->limits});
  }
  std::string_view name = job.account;
  for (int depth = 0; !name.empty() && depth < kDeepestAccount; ++depth) {
    const Association* account = find_association(inquiry.cluster, name, "", "");
    if (account == nullptr) return inquiry.lacks("limits", fmt::format("the limits of account {}", name), kCommand);
    levels.push_back({false, fmt::format("account {}", name), "account " + shell_word(name), account->limits});
    name = account->parent;
  }
}

}  // namespace

std::vector<LimitLevel> limit_levels(const Inquiry& inquiry, const Place& place) {
  const Job& job = inquiry.job;
  std::vector<LimitLevel> levels;
  const auto add_qos = [&](const std::string& name, const std::string& owner) {
    const auto* listed = find_in(inquiry.cluster.qos, name);
    if (listed == nullptr) return inquiry.lacks("limits", "the limits of QOS " + name, kCommand);
    levels.push_back({true, owner, "qos " + shell_word(name), limits_for(*listed, job)});
  };
  if (place.partition != nullptr && !place.partition->qos.empty() && place.partition->qos != job.qos)
    add_qos(place.partition->qos, fmt::format("QOS {} of partition {}", place.partition->qos, place.name));
  if (!job.qos.empty()) add_qos(job.qos, "QOS " + job.qos);
  if (!job.account.empty() && (!job.qos.empty() || !inquiry.cluster.associations.empty()))
    add_associations(inquiry, place, levels);
  return levels;
}

}  // namespace gpuward::why_job
