#pragma once

#include <optional>
#include <string_view>

// The limits that a QOS or an association can have, and the reasons that name them.

namespace gpuward::why_job {

struct LimitKind {
  enum class Measure { resource, resource_per_node, resource_minutes, jobs, submitted_jobs, minutes };
  enum class Rule {
    most,    // for one job
    least,   // for one job
    shared,  // with the jobs that run now
    budget,  // spent by the jobs that ran
  };

  std::string_view key;     // in scontrol show assoc_mgr
  std::string_view name;    // in sacctmgr
  std::string_view reason;  // in lower case, with * for the resource
  Measure measure;
  Rule rule;
};

const LimitKind* find_limit_kind(std::string_view key);

// What a reason such as QOSMaxGRESPerUser says.
struct LimitReason {
  bool of_qos = false;
  const LimitKind* kind = nullptr;
  std::string_view resource;  // how its name begins: "gres/", "cpu"; empty for any
  std::string_view noun;

  [[nodiscard]] bool covers(std::string_view key, std::string_view resource_name) const {
    return key == kind->key && resource_name.starts_with(resource);
  }
};

std::optional<LimitReason> parse_limit_reason(std::string_view reason);

}  // namespace gpuward::why_job
