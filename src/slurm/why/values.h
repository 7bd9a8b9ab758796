#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/phrases.h"

// Slurm's notations for times, sizes and resources.

namespace gpuward::why_job {

using Number = std::optional<std::int64_t>;

// Larger numbers are read as unknown, and products stop here, so that no sum overflows.
constexpr std::int64_t kHuge = std::int64_t{1} << 44;
std::int64_t times(std::int64_t a, std::int64_t b);

Number parse_count(std::string_view text);    // "4", "2K"
Number parse_mib(std::string_view text);      // "500", "1.50G"
Number parse_minutes(std::string_view text);  // "30", "30:00", "1:00:00", "2-00:00:00"; rounded up

// scontrol prints no zone, so a time is the cluster's wall clock, counted as if that were UTC. Seconds since 1970 are
// moved to this machine's zone.
Number parse_time(std::string_view text);
std::int64_t wall_clock(std::int64_t seconds_since_1970);

std::string time_text(Number time);
std::string minutes_text(std::int64_t minutes);  // as --time takes it
std::string mib_text(std::int64_t mib);

// One of a list of generic resources, trackable resources or licences.
struct Amount {
  std::string name;
  std::string type;
  std::int64_t count = 0;
};
using Amounts = std::vector<Amount>;

Amounts parse_gres(std::string_view text);      // "gres/gpu:a100:2", "gres:gpu=2", "gpu:a100:4(S:0-1),shard:8"
Amounts parse_tres(std::string_view text);      // "cpu=4,mem=1G,gres/gpu:a100=2": whole names, memory in MiB
Amounts parse_licences(std::string_view text);  // "solver:2,other@db"

// An empty type stands for any.
std::int64_t count_of(const Amounts& amounts, std::string_view name, std::string_view type = {});
std::string amount_text(const Amount& amount);  // "2 v100 GPUs"

bool list_holds(std::string_view comma_list, std::string_view item);

}  // namespace gpuward::why_job
