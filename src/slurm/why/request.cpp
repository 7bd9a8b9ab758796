#include "slurm/why/request.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward::why_job {
namespace {

void raise_to(Amounts& amounts, const Amount& amount, std::int64_t count) {
  if (count == 0) return;
  const auto same =
      std::ranges::find_if(amounts, [&](const Amount& a) { return a.name == amount.name && a.type == amount.type; });
  if (same == amounts.end()) return amounts.push_back({amount.name, amount.type, count});
  same->count = std::max(same->count, count);
}

// Slurm goes from left to right, with no precedence.
bool take_expression(std::string_view& text, std::string_view listed, int depth) {
  constexpr int kDeepest = 16;
  bool met = true;
  for (char joiner = '&'; !text.empty();) {
    bool term = true;
    if (depth < kDeepest && (take(text, "(") || take(text, "["))) {
      term = take_expression(text, listed, depth + 1);
    } else {
      const std::string_view feature = text.substr(0, text.find_first_of("&|,)]"));
      text.remove_prefix(feature.size());
      term = list_holds(listed, feature);
    }
    met = joiner == '|' ? met || term : met && term;
    if (text.empty()) break;
    joiner = text.front();
    text.remove_prefix(1);
    if (joiner == ')' || joiner == ']') break;
  }
  return met;
}

}  // namespace

Request::Request(const Job& job)
    : nodes(job.min_nodes.value_or(1)), cpus(job.cpus.value_or(1)), cpus_per_node(job.cpus_per_node.value_or(1)) {
  for (const Amount& each : parse_gres(job.gres_per_node + ',' + job.gres_per_socket)) {
    raise_to(gres_per_node, each, each.count);
    raise_to(gres, each, times(each.count, nodes));
  }
  for (const Amount& each : parse_gres(job.gres_per_task)) {
    raise_to(gres_per_node, each, each.count);
    raise_to(gres, each, times(each.count, job.task_count.value_or(1)));
  }
  for (const Amount& each : parse_gres(job.gres_per_job)) {
    raise_to(gres_per_node, each, std::min<std::int64_t>(each.count, 1));
    raise_to(gres, each, each.count);
  }
  if (job.max_nodes == 1) {
    gres_per_node = gres;
    cpus_per_node = std::max(cpus_per_node, cpus);
  }
  // Slurm shows DefCpuPerGPU here too, even for a job whose --cpus-per-task overrides it.
  for (const Amount& each : job.cpus_per_task > 1 ? Amounts{} : parse_gres(job.cpus_per_gres)) {
    cpus_per_node = std::max(cpus_per_node, times(each.count, count_of(gres_per_node, each.name)));
    cpus = std::max(cpus, times(each.count, count_of(gres, each.name)));
  }
  memory_per_node = std::max(job.memory_per_node.value_or(0), times(job.memory_per_cpu.value_or(0), cpus_per_node));
  for (const Amount& each : parse_gres(job.memory_per_gres))
    memory_per_node = std::max(memory_per_node, times(each.count, count_of(gres_per_node, each.name)));
}

std::string request_text(const Job& job) {
  const Request request(job);
  std::vector<std::string> parts;
  if (job.min_nodes) parts.push_back(counted(request.nodes, "node"));
  if (job.cpus) parts.push_back(counted(request.cpus, "CPU"));
  for (const Amount& each : request.gres) parts.push_back(amount_text(each));
  if (request.memory_per_node > 0) parts.push_back(mib_text(request.memory_per_node) + " a node");
  if (job.exclusive) parts.emplace_back("whole nodes");
  if (!job.features.empty()) parts.push_back("features " + job.features);
  if (!job.licences.empty()) parts.push_back("licence " + job.licences);
  if (!job.required_nodes.empty()) parts.push_back("on " + job.required_nodes);
  if (!job.excluded_nodes.empty()) parts.push_back("not on " + job.excluded_nodes);
  if (!job.reservation.empty()) parts.push_back("in reservation " + job.reservation);
  if (job.time_limit) parts.push_back("for " + minutes_text(*job.time_limit));
  return join(parts, ", ");
}

bool has_features(std::string_view listed, std::string_view constraint) {
  constexpr std::size_t kLongest = 1024;
  return constraint.size() > kLongest || contains(constraint, "*") || take_expression(constraint, listed, 0);
}

}  // namespace gpuward::why_job
