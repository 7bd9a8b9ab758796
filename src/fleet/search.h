#pragma once

#include "base/text.h"
#include "fleet/live_fleet.h"
#include "model/fleet_api.h"

namespace gpuward::fleet {

// Text to look for, in either case.
class Needle {
 public:
  explicit Needle(std::string_view text) : text_(to_lower(trim(text))) {}

  [[nodiscard]] bool is_in(const std::string& text) const;
  [[nodiscard]] bool is_in(const Text& text) const { return text && is_in(*text); }
  [[nodiscard]] bool is(std::string_view text) const { return text.size() == text_.size() && to_lower(text) == text_; }
  [[nodiscard]] std::size_t size() const { return text_.size(); }

 private:
  std::string text_;
};

// A few each of nodes, GPUs and open incidents.
SearchHits search_fleet(const LiveFleet& fleet, const Needle& needle, double now);

// Adds these jobs, and those of their users that match.
void add_job_hits(const std::vector<FleetJobRow>& jobs, const Needle& needle, SearchHits& found);

}  // namespace gpuward::fleet
