#pragma once

#include <deque>
#include <functional>
#include <map>
#include <string>

#include "agent/job.h"
#include "config/agent_config.h"
#include "model/report.h"
#include "store/history_store.h"

namespace gpuward {

// Tells each target of each change, in order, and tries again until it has been heard. A target that is down holds up
// no other.
class Notifier {
 public:
  Notifier(EventLoop& loop, std::function<void()> on_delivery) : loop_(loop), on_delivery_(std::move(on_delivery)) {}

  void configure(const std::vector<NotifyTarget>& targets);
  void take_over(std::deque<Notice> waiting);

  void announce(const std::string& body, Severity severity);

  [[nodiscard]] const std::deque<Notice>& waiting() const { return waiting_; }

 private:
  struct Channel {
    Channel(Notifier& owner, const std::string& key);

    NotifyTarget target;
    Job job;
    Timer timer;
    int failures = 0;
  };

  void deliver(const std::string& key);
  void on_attempt(const std::string& key, const std::string& body, const Result<Job::End>& end);

  EventLoop& loop_;
  std::function<void()> on_delivery_;
  std::map<std::string, Channel> channels_;
  std::deque<Notice> waiting_;
};

}  // namespace gpuward
