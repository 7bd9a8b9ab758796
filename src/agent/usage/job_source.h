#pragma once

#include <string>

#include "agent/client.h"
#include "store/job_store.h"

namespace gpuward {

// Where a command gets the records: from the database if its user may read that, and otherwise from the agent, which
// gives each user their own.
class JobSource {
 public:
  JobSource(const std::string& state_dir, Seconds timeout);

  [[nodiscard]] bool sees_everyone() const { return sees_everyone_; }

  // The rows of a list go to the sink.
  [[nodiscard]] Result<JobAnswer> answer(JobQuery query, const JobRowSink& sink = {}) const;

 private:
  [[nodiscard]] Result<JobAnswer> ask_agent(JobQuery query, const JobRowSink& sink) const;

  AgentClient agent_;
  JobStore store_;
  Seconds timeout_;
  Text problem_;
  bool sees_everyone_ = false;
};

}  // namespace gpuward
