#pragma once

#include <unordered_map>

#include "base/budget.h"
#include "hub/hub.h"

namespace gpuward::fleet {

// Takes the nodes' reports. Each node has its own limits, so that none can use up what the others need.
class Intake {
 public:
  Intake(EventLoop& loop, Hub& hub) : hub_(hub), parser_(loop) {}

  // From its header: how much of a report may be read. It counts against the node's rate.
  std::size_t admit(const HttpRequest& request);
  HttpResponse answer(const HttpRequest& request);

 private:
  struct Limits {
    Budget reports{5, 20};
    Budget records{1, 20'000};
    Budget record_bytes{16 << 10, 128 << 20};
    bool is_busy = false;  // with its last report
  };
  struct Arrival {
    std::string node;
    std::string credential_hash;
    std::size_t bytes = 0;
    HttpResponse::Reply reply;
  };

  [[nodiscard]] const LiveNode* sender_of(const HttpRequest& request) const;
  void take(const Arrival& arrival, Result<Report> report);
  void store(const Arrival& arrival, Report report, bool is_over_budget);
  void finish(const Arrival& arrival, HttpResponse response);
  [[nodiscard]] HttpResponse receipt_for(const std::string& node, const std::string& digest, unsigned status) const;

  Hub& hub_;
  std::unordered_map<std::string, Limits> limits_;
  Budget large_reports_{16 << 20, 16 << 20};  // in bytes, of all nodes: after an outage all have a backlog
  std::size_t bytes_held_ = 0;
  Worker parser_;
};

}  // namespace gpuward::fleet
