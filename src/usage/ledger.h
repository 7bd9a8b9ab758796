#pragma once

#include <deque>
#include <span>
#include <utility>
#include <vector>

#include "usage/settlement.h"
#include "usage/strikes.h"

namespace gpuward {

// Accounts for the GPUs' time. Pure: every time comes in from outside.
//
// Word of a job's start or end can come a minute late, so samples wait for longer than that before they are credited.
// To see how things stand now, settle a copy.
class Ledger {
 public:
  struct Clock {
    double date = 0;
    double steady = 0;  // which shows when the date has been set
  };

  Ledger(Checkpoint earlier, const Text& boot_id, Text node);

  // The GPUs that have fresh readings. Rounds that come more often than about once a second are passed over. True if
  // the processes on the GPUs have changed.
  bool add_round(std::span<const Gpu* const> gpus, const Text& driver, Clock now, double interval_s);

  void identify(const Occupant& process);
  void see(const Sighting& sighting, double now);
  void confirm(const WorkloadRef& ref, double now) { roll_.confirm(ref, now); }
  void end(const Ending& ending) { roll_.end(ending); }
  void add_host(HostSpan span);
  void add_blow(Blow blow);

  // Those on the GPUs in the latest round, each with who it is once that is known.
  [[nodiscard]] const std::map<std::int64_t, std::shared_ptr<const Occupant>>& occupants() const { return occupants_; }
  [[nodiscard]] std::vector<const JobRecord*> announced(WorkloadKind kind) const;  // also those that have just ended
  [[nodiscard]] std::vector<const JobRecord*> awaiting_their_end(WorkloadKind kind) const;
  [[nodiscard]] std::vector<Holding> holdings(double now) const;
  [[nodiscard]] bool is_at_rest() const;  // nobody holds a GPU
  [[nodiscard]] bool is_empty() const;    // nor has anybody lately

  // Records that are final, each once.
  std::vector<JobRecord> take_closed() { return std::exchange(closed_, {}); }

  // With everything up to now credited, as far as is known.
  [[nodiscard]] Checkpoint settled(double now) const;

 private:
  void shift(double seconds);
  [[nodiscard]] bool is_blind(double now) const;
  void settle_first();
  void deal_blows(double until);
  void finish(JobRecord& record) const;

  Text node_;
  Text driver_;
  Meter meter_;
  Roll roll_;
  std::optional<Clock> last_round_;
  double longest_slice_s_ = 0;
  double settled_to_ = 0;
  std::deque<Slice> slices_;
  HostSpans host_;
  std::vector<Blow> blows_;
  std::map<std::string, double> last_read_;  // by GPU
  std::map<std::int64_t, std::shared_ptr<const Occupant>> occupants_;
  std::map<std::int64_t, std::pair<WorkloadRef, double>> recent_owners_;  // of PIDs, and when last seen
  std::vector<JobRecord> closed_;
};

}  // namespace gpuward
