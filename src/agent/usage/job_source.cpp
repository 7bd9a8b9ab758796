#include "agent/usage/job_source.h"

#include <unistd.h>

#include "base/files.h"
#include "base/lists.h"

namespace gpuward {

JobSource::JobSource(const std::string& state_dir, Seconds timeout)
    : agent_(state_dir), store_(state_dir), timeout_(std::max(timeout, Seconds(10))) {
  if (::geteuid() != 0 && ::access(store_.path().c_str(), R_OK) != 0) return;
  sees_everyone_ = true;
  const auto saved = agent_.save_jobs(timeout_);
  problem_ = saved ? *saved : saved.error().message;
}

Result<JobAnswer> JobSource::answer(JobQuery query, const JobRowSink& sink) const {
  if (!sees_everyone_) return ask_agent(std::move(query), sink);
  if (problem_ && !path_exists(store_.path())) return fail("there is no {}: {}", store_.path(), *problem_);
  auto answer = store_.answer(query, sink);
  if (answer) answer->problem = problem_;
  return answer;
}

Result<JobAnswer> JobSource::ask_agent(JobQuery query, const JobRowSink& sink) const {
  std::vector<JobGroup> groups;
  while (true) {
    auto page = agent_.jobs(query, timeout_);
    if (!page || query.id) return page;
    const std::int64_t count = std::ssize(page->rows) + std::ssize(page->groups);
    for (const JobRow& row : std::exchange(page->rows, {})) sink(row);
    append(groups, std::move(page->groups));
    query.offset += count;
    if (query.limit) *query.limit -= count;
    if (count == 0 || query.limit == 0 || query.offset >= (query.grouping ? page->group_count : page->total.jobs)) {
      page->groups = std::move(groups);
      return page;
    }
  }
}

}  // namespace gpuward
