#pragma once

#include <string_view>
#include <vector>

#include "slurm/conf/batch_script.h"

// The counts and sizes in a batch script's options.

namespace gpuward::slurm_conf {

constexpr std::int64_t kLargestOption = std::int64_t{1} << 31;  // so that two can be multiplied

Number parse_option_count(std::string_view text);  // "4", "+4"
Number parse_option_mib(std::string_view text);    // "500", "2G", "2gb"

// "2-4", or "2" for exactly two.
struct NodeRange {
  Number least, most;
};
NodeRange parse_node_range(std::string_view text);

// Nothing for what the script leaves to Slurm.
struct JobSize {
  Number min_nodes, max_nodes;
  Number tasks, tasks_per_node;
};
JobSize size_of_job(const std::vector<Directive>& directives);

// Nothing unless the option has a count above 0.
Number count_in(const std::vector<Directive>& directives, std::string_view option);

}  // namespace gpuward::slurm_conf
