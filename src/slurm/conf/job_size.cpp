#include "slurm/conf/job_size.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward::slurm_conf {

Number parse_option_count(std::string_view text) {
  text = trim(text);
  take(text, "+");
  const Number count = take_unsigned(text);
  return count && text.empty() ? Number(std::min(*count, kLargestOption)) : std::nullopt;
}

Number parse_option_mib(std::string_view text) {
  const std::size_t end = std::min(text.find_first_not_of(" +0123456789"), text.size());
  const Number count = parse_option_count(text.substr(0, end));
  const std::string unit = to_lower(text.substr(end));
  if (!count || unit.empty()) return count;
  const std::size_t power = std::string_view("kmgt").find(unit.front());
  if (power == std::string_view::npos || (unit.size() > 1 && unit.substr(1) != "b")) return std::nullopt;
  return power == 0 ? (*count + 1023) / 1024 : *count << (10 * (power - 1));
}

NodeRange parse_node_range(std::string_view text) {
  return {.least = parse_option_count(text.substr(0, text.find('-'))),
          .most = parse_option_count(after(text, "-").value_or(text))};
}

Number count_in(const std::vector<Directive>& directives, std::string_view option) {
  const Directive* directive = find_directive(directives, option);
  const Number count = directive != nullptr ? parse_option_count(directive->value) : std::nullopt;
  return count > 0 ? count : std::nullopt;
}

JobSize size_of_job(const std::vector<Directive>& directives) {
  JobSize size{.tasks = count_in(directives, "ntasks"), .tasks_per_node = count_in(directives, "ntasks-per-node")};
  if (!size.tasks_per_node) size.tasks_per_node = count_in(directives, "tasks-per-node");
  const Directive* nodes = find_directive(directives, "nodes");
  if (nodes == nullptr) return size;
  const auto [least, most] = parse_node_range(nodes->value);
  if (least > 0) size.min_nodes = least;
  if (least > 0 && most >= least) size.max_nodes = most;
  // sbatch drops the nodes that would have no task.
  if (size.tasks && size.tasks < size.min_nodes) size.min_nodes = size.max_nodes = size.tasks;
  return size;
}

}  // namespace gpuward::slurm_conf
