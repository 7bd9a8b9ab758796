#pragma once

#include <random>
#include <string>
#include <vector>

#include "agent/uplink/hub_link.h"

namespace gpuward::uplink {

// Which hub to try, and when. It stays with one that works, and else takes each in turn, with growing pauses between
// rounds. Pure: times are seconds on any steady clock.
class HubRota {
 public:
  HubRota(std::size_t hubs, Seconds interval, std::uint64_t seed);

  [[nodiscard]] std::size_t current() const { return current_; }
  [[nodiscard]] bool has_lost_all() const { return failures_ >= hubs_.size(); }

  // News need not sit out a pause of the rota's own, nor one that a hub asked for because of records.
  [[nodiscard]] double free_at(bool has_news) const;

  void note(const Reply& reply, bool had_records, double now);

 private:
  struct Hub {
    double closed_until = 0;
    bool is_closed_to_news = false;
  };

  double jitter(double from, double to);

  std::vector<Hub> hubs_;
  double longest_pause_s_;
  std::minstd_rand random_;
  std::size_t current_ = 0;
  std::size_t failures_ = 0;  // in a row
  double paused_until_ = 0;
  double paused_for_news_until_ = 0;
};

}  // namespace gpuward::uplink
