#pragma once

#include <string>
#include <vector>

#include "demo/cluster.h"
#include "net/http_connection.h"

namespace gpuward::demo {

// Speaks to the hub for each simulated node, as its agent would.
class Courier {
 public:
  Courier(Cluster& cluster, const Url& hub, std::string join_token, Seconds interval);

  // Joins if need be, sends one report, and passes on the orders that come back. What is not taken is sent again.
  Result<void> report(std::size_t index);

 private:
  struct Membership {
    std::string credential;
    bool has_joined = false;
    bool is_silent = false;  // for good
    std::int64_t serial = 0;
    std::string told_digest;
    std::int64_t last_order = 0;
  };

  Result<HttpAnswer> post(std::string_view route, const std::string& token, std::string body);
  Result<void> join(const std::string& node, Membership& member);

  Cluster& cluster_;
  HttpConnection connection_;
  std::string join_token_;
  Seconds interval_;
  std::vector<Membership> members_;
};

}  // namespace gpuward::demo
