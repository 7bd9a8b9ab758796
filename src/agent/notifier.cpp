#include "agent/notifier.h"

#include <unistd.h>

#include <algorithm>

#include "base/journal.h"
#include "base/text.h"
#include "net/http.h"
#include "net/target_key.h"

namespace gpuward {
namespace {

constexpr Seconds kTimeout{15};
constexpr std::ptrdiff_t kMostWaiting = 200;  // for each target

std::string key_of(const NotifyTarget& target) {
  return target.webhook ? webhook_key(*target.webhook) : target_key(target.command.front(), join(target.command, "\n"));
}

Result<Child> start_delivery(const NotifyTarget& target, const std::string& body) {
  if (!target.webhook) return Child::spawn(target.command, body);
  return Child::fork([&](const LineSink& send) {
    const auto answer = post_json(*target.webhook, body, kTimeout);
    if (answer && answer->status / 100 == 2) return;
    send(answer ? fmt::format("HTTP status {}", answer->status) : answer.error().message);
    ::_exit(1);
  });
}

}  // namespace

Notifier::Channel::Channel(Notifier& owner, const std::string& key)
    : job(owner.loop_), timer(owner.loop_, [&owner, key] { owner.deliver(key); }) {}

void Notifier::configure(const std::vector<NotifyTarget>& targets) {
  std::map<std::string, const NotifyTarget*> wanted;
  for (const NotifyTarget& target : targets) wanted.emplace(key_of(target), &target);
  std::erase_if(channels_, [&](const auto& channel) { return !wanted.contains(channel.first); });
  for (const auto& [key, target] : wanted) channels_.try_emplace(key, *this, key).first->second.target = *target;
  take_over({});
}

void Notifier::take_over(std::deque<Notice> waiting) {
  waiting_.insert(waiting_.begin(), waiting.begin(), waiting.end());
  std::erase_if(waiting_, [&](const Notice& notice) { return !channels_.contains(notice.target); });
  for (auto& [key, channel] : channels_) channel.timer.start(Seconds(0));
}

void Notifier::announce(const std::string& body, Severity severity) {
  for (auto& [key, channel] : channels_) {
    if (severity < channel.target.least_severity) continue;
    if (std::ranges::count(waiting_, key, &Notice::target) >= kMostWaiting) {
      waiting_.erase(std::ranges::find(waiting_, key, &Notice::target));
    }
    waiting_.push_back({key, body});
    if (channel.failures == 0) channel.timer.start_by(Seconds(0));
  }
}

void Notifier::deliver(const std::string& key) {
  Channel& channel = channels_.at(key);
  const auto next = std::ranges::find(waiting_, key, &Notice::target);
  if (next == waiting_.end()) return;
  if (channel.job.is_busy()) return channel.timer.start(Seconds(1));
  channel.job.start(start_delivery(channel.target, next->body), kTimeout * 2,
                    [this, key, body = next->body](const Result<Job::End>& end) { on_attempt(key, body, end); });
}

void Notifier::on_attempt(const std::string& key, const std::string& body, const Result<Job::End>& end) {
  constexpr int kMostAttempts = 300;  // about a day
  constexpr double kLongestWait = 300;
  Channel& channel = channels_.at(key);
  const bool delivered = end && end->how.succeeded();
  if (!delivered && channel.failures++ == 0) {
    journal("cannot notify {}, and will keep trying: {}", key,
            !end                                                ? end.error().message
            : channel.target.webhook && !end->last_line.empty() ? end->last_line
                                                                : "it " + end->how.describe());
  }
  if (!delivered && channel.failures < kMostAttempts) {
    return channel.timer.start(
        Seconds(std::min(static_cast<double>(1U << std::min(channel.failures - 1, 10)), kLongestWait)));
  }
  if (!delivered) journal("giving up on one notification to {}", key);
  channel.failures = 0;
  std::erase_if(waiting_, [&](const Notice& notice) { return notice.target == key && notice.body == body; });
  channel.timer.start(Seconds(0));
  on_delivery_();
}

}  // namespace gpuward
