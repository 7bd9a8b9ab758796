#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/time.h"
#include "model/fleet.h"

// Who is owed word of an incident. Pure.

namespace gpuward::fleet {

struct Audience {
  std::string target;
  Severity least_severity = Severity::warning;
};

struct Occasion {
  double now = 0;
  Seconds wait{};               // from when the hub received the incident
  bool may_tell_faults = true;  // clearings never wait for this
  bool is_silenced = false;
  bool was_a_part = false;  // less than `wait` ago
};

struct News {
  std::string target;
  Change::Kind kind = Change::Kind::opened;
  Severity told_as = Severity::warning;  // until now; for an opening, as it is told
};

// What to send, in order, and what the incident's fields of the same names become.
struct Tidings {
  std::vector<News> news;
  std::vector<Telling> told;
  bool is_settled = false;
};

// Nothing if nothing is due.
std::optional<Tidings> tidings_of(const FleetIncident& incident, std::span<const Audience> audiences,
                                  const Occasion& occasion);

// What to do after one attempt to deliver a notice.
struct Sequel {
  enum class Kind { delivered, retry, give_up };

  Kind kind = Kind::delivered;
  Seconds pause{};  // before this notice is tried again, or the next
};

struct Attempt {
  std::optional<unsigned> status;  // nothing if no answer came
  std::optional<Seconds> retry_after;
  std::int64_t earlier_failures = 0;  // in a row
  Seconds age{};                      // of the notice
};

Sequel sequel_of(const Attempt& attempt);

}  // namespace gpuward::fleet
