#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "agent/site_probe.h"
#include "monitor/monitor.h"

namespace re2 {
class RE2;
}

namespace gpuward {

// Runs the site's own checks on their schedules, and matches its patterns against the kernel log.
class SiteChecks {
 public:
  SiteChecks(EventLoop& loop, std::string root, std::function<void()> on_change)
      : loop_(loop), root_(std::move(root)), on_change_(std::move(on_change)) {}

  // A check that keeps its name keeps its last result, and its child if that is stuck.
  void configure(const std::vector<SiteCheck>& checks, const Text& host);

  // True for a match that a later run of the agent should know of: the first, and then one a minute.
  bool match(std::string_view log_line);

  void add_to(Observation& observation) const;
  [[nodiscard]] std::vector<SiteCheckState> states(Decimal uptime) const;

 private:
  struct Entry {
    Entry(SiteChecks& owner, SiteCheck definition);

    [[nodiscard]] Verdict verdict(Decimal uptime) const;

    SiteCheck check;
    SiteResult result;
    Job job;
    Timer timer;
    std::shared_ptr<re2::RE2> pattern;
    Decimal kept_at;
    Decimal matched_at;  // uptime
  };

  void run(Entry& entry);

  EventLoop& loop_;
  std::string root_;
  std::function<void()> on_change_;
  std::map<std::string, Entry> entries_;
  bool has_patterns_ = false;
};

}  // namespace gpuward
