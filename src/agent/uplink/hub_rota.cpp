#include "agent/uplink/hub_rota.h"

#include <algorithm>
#include <cmath>

namespace gpuward::uplink {
namespace {

constexpr double kLongestPauseSeconds = 30;  // half the time after which a hub takes a node for silent
constexpr double kLongestRetryAfterSeconds = 300;

}  // namespace

HubRota::HubRota(std::size_t hubs, Seconds interval, std::uint64_t seed)
    : hubs_(hubs), longest_pause_s_(std::min(3 * interval.count(), kLongestPauseSeconds)), random_(seed) {}

double HubRota::jitter(double from, double to) {
  return std::uniform_real_distribution(from, to)(random_);
}

double HubRota::free_at(bool has_news) const {
  const Hub& hub = hubs_[current_];
  if (has_news) return std::max(paused_for_news_until_, hub.is_closed_to_news ? hub.closed_until : 0);
  return std::max(paused_until_, hub.closed_until);
}

void HubRota::note(const Reply& reply, bool had_records, double now) {
  const bool is_too_soon = reply.kind == Reply::Kind::too_soon;
  if (reply.retry_after || is_too_soon) {
    const double asked = std::clamp(reply.retry_after.value_or(Seconds(1)).count(), 0.2, kLongestRetryAfterSeconds);
    hubs_[current_] = {now + asked * jitter(1, 1.25), !(is_too_soon && had_records)};
  }
  if (is_too_soon) return;
  if (reply.kind != Reply::Kind::failed) {
    failures_ = 0;
    paused_until_ = paused_for_news_until_ = 0;
    return;
  }
  // The next in turn that is open, or else the first to open.
  const auto opens_at = [&](std::size_t hub) { return std::max(hubs_[hub].closed_until, now); };
  const std::size_t failed = current_;
  current_ = (failed + 1) % hubs_.size();
  for (std::size_t step = 2; step <= hubs_.size(); ++step) {
    if (const std::size_t hub = (failed + step) % hubs_.size(); opens_at(hub) < opens_at(current_)) current_ = hub;
  }
  if (++failures_ % hubs_.size() != 0) return;
  const int rounds = static_cast<int>(std::min<std::size_t>(failures_ / hubs_.size(), 16));
  const double pause = std::min(std::ldexp(0.5, rounds), longest_pause_s_) * jitter(0.5, 1);
  paused_until_ = now + pause;
  paused_for_news_until_ = now + std::min(pause, 1.0);
}

}  // namespace gpuward::uplink
