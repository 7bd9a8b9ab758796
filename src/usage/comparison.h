#pragma once

#include <string>
#include <vector>

#include "model/job_report.h"

namespace gpuward {

// One measure or property of two runs.
struct Contrast {
  std::string id;
  std::string label;
  Decimal value;  // neither, for a property such as the driver
  Decimal other_value;
  std::string text;
  std::string other_text;
  Text change;  // in a sentence, if it is large enough to matter
};

std::vector<Contrast> compare(const JobRecord& run, const JobRecord& other);

}  // namespace gpuward
