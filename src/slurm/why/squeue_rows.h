#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "slurm/why/cluster.h"

namespace gpuward::why_job {

// A format for squeue whose fields end with a random mark, so that no user's text can pass for another field or row.
class SqueueFormat {
 public:
  enum class Fields { standing, users_text };

  explicit SqueueFormat(Fields fields);

  [[nodiscard]] std::vector<std::string> command(const std::vector<std::string>& filters) const;
  [[nodiscard]] std::vector<Job> read(std::string_view output) const;

 private:
  std::vector<std::pair<std::string_view, std::string_view>> columns_;
  std::string mark_;
};

}  // namespace gpuward::why_job
