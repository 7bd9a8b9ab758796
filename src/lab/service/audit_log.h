#pragma once

#include "lab/service/call.h"

namespace gpuward::lab {

// lab-audit.log, a line of JSON for each event. It never holds the value of a variable. A line that cannot be written
// goes to the journal.
class AuditLog {
 public:
  explicit AuditLog(const ServiceSettings& settings) : settings_(settings) {}

  // Whoever logged in, which sudo does not change.
  void note_process(std::int64_t pid);

  // Before anything is done, so that a crash leaves its trace.
  void add_request(const Call& call) const { add(call, "asked"); }
  void add_outcome(const Call& call) const;

 private:
  void add(const Call& call, std::string_view outcome) const;

  const ServiceSettings& settings_;
  Number pid_;
  Text login_;
};

}  // namespace gpuward::lab
