#pragma once

#include <string_view>

#include "model/wait_answer.h"

namespace gpuward::why_job {

// What one of Slurm's reasons says by itself.
struct Reason {
  std::string_view words;
  WaitCause cause;
  Waiting waiting;
  std::string_view meaning;
  std::string_view fix;   // {id} stands for the job
  bool is_vague = false;  // the real cause may be another
};

// Also takes the sentences that Slurm writes in place of a reason. Limits of a QOS or an association are in
// limit_kinds.h.
const Reason* find_reason(std::string_view text);

}  // namespace gpuward::why_job
