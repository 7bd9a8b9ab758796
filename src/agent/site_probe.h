#pragma once

#include <string>

#include "agent/job.h"
#include "config/agent_config.h"
#include "model/report.h"

namespace gpuward {

struct SiteResult {
  Verdict verdict = Verdict::unknown;
  std::string text = "it has not run yet";
};

// Every kind of check that is run is a child process which answers as a monitoring plugin does, since even a look at a
// mount can block for ever.
Result<Child> start_site_probe(const SiteCheck& check, const std::string& root);
SiteResult result_of(const SiteCheck& check, const Result<Job::End>& end);

}  // namespace gpuward
