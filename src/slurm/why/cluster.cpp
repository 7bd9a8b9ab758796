#include "slurm/why/cluster.h"

#include <fmt/core.h>

#include <array>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::why_job {
namespace {

constexpr auto kPendingStates = std::to_array<std::string_view>(
    {"PENDING", "REQUEUED", "REQUEUE_HOLD", "REQUEUE_FED", "RESV_DEL_HOLD", "SPECIAL_EXIT", "EXPEDITING"});
constexpr auto kActiveStates = std::to_array<std::string_view>(
    {"RUNNING", "CONFIGURING", "COMPLETING", "SUSPENDED", "STOPPED", "SIGNALING", "RESIZING", "STAGE_OUT"});

void fill(std::string& kept, const std::string& other) {
  if (kept.empty()) kept = other;
}

template <class T>
void fill(std::optional<T>& kept, const std::optional<T>& other) {
  if (!kept) kept = other;
}

bool supersedes(const Origin& fresh, const Origin& kept) {
  return fresh.is_row != kept.is_row ? kept.is_row : !fresh.is_row && fresh.latest > kept.latest;
}

// Leaves the better record in `kept`, and the other in `fresh`.
template <class T>
void keep_better(T& kept, T& fresh) {
  if (supersedes(fresh.origin, kept.origin)) std::swap(kept, fresh);
  if (!fresh.origin.is_row && fresh.state != kept.state) {
    kept.origin.doubt = fmt::format("{} says {}, but {} says {}; the first was taken", kept.origin.place, kept.state,
                                    fresh.origin.place, fresh.state);
  }
}

}  // namespace

bool Job::is_pending() const {
  return holds(kPendingStates, state);
}

bool Job::is_active() const {
  return holds(kActiveStates, state);
}

bool Node::is(std::string_view flag) const {
  for (auto at = state.find(flag); at != std::string::npos; at = state.find(flag, at + 1)) {
    const std::size_t end = at + flag.size();
    if ((at == 0 || state[at - 1] == '+') && (end == state.size() || state[end] == '+')) return true;
  }
  return false;
}

void Cluster::add(Job job) {
  if (job.origin.latest > latest.value_or(0)) latest = job.origin.latest;
  const auto [entry, is_new] = job_index.emplace(job.id, jobs.size());
  if (is_new) return jobs.push_back(std::move(job));
  Job& kept = jobs[entry->second];
  keep_better(kept, job);
  if (!job.origin.is_row && kept.state == job.state && kept.reason != job.reason) {
    kept.origin.doubt = fmt::format("{} gives the reason {}, but {} gives {}; the first was taken", kept.origin.place,
                                    kept.reason, job.origin.place, job.reason);
  }
  if (!kept.origin.is_row || kept.state != job.state) return;
  for (const auto text : {&Job::reason, &Job::planned_nodes, &Job::dependency, &Job::account, &Job::qos,
                          &Job::gres_per_node, &Job::partitions, &Job::licences})
    fill(kept.*text, job.*text);
  for (const auto number : {&Job::start, &Job::time_limit, &Job::priority}) fill(kept.*number, job.*number);
}

void Cluster::add(Node node) {
  const auto [entry, is_new] = node_index.emplace(node.name, nodes.size());
  if (is_new) return nodes.push_back(std::move(node));
  Node& kept = nodes[entry->second];
  // Going idle moves LastBusyTime, so with no such sign the busy record is the later. One made with -d says more.
  const auto worth = [](const Node& each) { return std::pair(each.state != "IDLE", each.gres_used.has_value()); };
  if (!node.origin.is_row && node.origin.latest == kept.origin.latest && worth(node) > worth(kept))
    std::swap(kept, node);
  keep_better(kept, node);
  if (kept.state == node.state || node.origin.is_row) fill(kept.gres_used, node.gres_used);
  if (!kept.origin.is_row) return;

  constexpr std::size_t kLongestList = 4096;
  if (kept.partitions.size() < kLongestList && !node.partitions.empty() &&
      !list_holds(kept.partitions, node.partitions))
    kept.partitions += (kept.partitions.empty() ? "" : ",") + node.partitions;
  if (node.reason.size() > kept.reason.size()) kept.reason = node.reason;
  fill(kept.state, node.state);
  fill(kept.reason_set, node.reason_set);
  fill(kept.gres, node.gres);
  for (const auto number : {&Node::cpus, &Node::memory}) fill(kept.*number, node.*number);
}

void Cluster::add(const std::string& name, Partition partition) {
  const auto [entry, is_new] = partitions.try_emplace(name, partition);
  if (!is_new) keep_better(entry->second, partition);
}

const Node* Cluster::node(const std::string& name) const {
  const auto found = node_index.find(name);
  return found == node_index.end() ? nullptr : &nodes[found->second];
}

std::string_view Cluster::setting(std::string_view key) const {
  const std::string* value = find_in(config, key);
  return value != nullptr ? std::string_view(*value) : "";
}

}  // namespace gpuward::why_job
