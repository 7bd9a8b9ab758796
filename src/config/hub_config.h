#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "model/finding.h"
#include "model/order_kind.h"

namespace gpuward {

class Section;

// How a node, or a command, reaches the hubs.
struct UplinkConfig {
  std::vector<std::string> hubs;  // URLs; none for a node that reports to no hub
  Text token_file;                // to join with
  Text ca_file;                   // in place of the system's authorities
  Seconds interval{10};
  std::int64_t buffer_mib = 64;
  std::vector<OrderKind> allow;
  Text cluster;          // where one hub serves several, whose jobs' numbers overlap
  Text metrics_address;  // for Prometheus, if not the node's name and the agent's port
};

struct HubTarget {
  enum class Kind { webhook, slack, alertmanager };

  Kind kind = Kind::webhook;
  std::string url;
  Severity least_severity = Severity::warning;
};
constexpr auto names_of(HubTarget::Kind /*unused*/) {
  return std::to_array<std::string_view>({"webhook", "slack", "alertmanager"});
}

struct HubConfig {
  Text listen;
  Text database;  // a PostgreSQL URL
  Text tls_certificate;
  Text tls_key;
  Text url;  // as people reach it, for links
  Seconds silent_after{60};
  Seconds analyse_every{60};
  Seconds notify_after{10};  // so that the parts of a larger incident are known before any is told
  Seconds keep{400 * 86400};
  std::int64_t max_nodes = 20'000;
  std::vector<HubTarget> notify;
};

// https, or http to this machine: a credential never crosses a network in the clear.
Result<void> check_hub_url(std::string_view url);

UplinkConfig read_uplink_config(Section& top);
HubConfig read_hub_config(Section& top);

}  // namespace gpuward
