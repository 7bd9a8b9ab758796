#pragma once

#include <string>
#include <vector>

#include "config/hosts.h"
#include "model/finding.h"
#include "model/thresholds.h"

namespace gpuward {

// One of the site's own checks.
struct SiteCheck {
  enum class Kind { command, unit, mount, link, disk, log };

  Kind kind = Kind::command;
  Hosts hosts;
  std::string name;
  std::string target;  // the unit, path, interface or pattern
  std::vector<std::string> command;
  Severity severity = Severity::critical;  // the worst that it can be
  Seconds every{60};
  Seconds timeout{10};
  double least_free_percent = 5;
  std::optional<Seconds> lasts;  // of a log match; until the next boot without it
};
constexpr auto names_of(SiteCheck::Kind /*unused*/) {
  return std::to_array<std::string_view>({"command", "unit", "mount", "link", "disk", "log"});
}

struct NotifyTarget {
  Text webhook;
  std::vector<std::string> command;
  Severity least_severity = Severity::warning;
};

enum class HostLabel { both, capitalised, lower_case, none };
constexpr auto names_of(HostLabel /*unused*/) {
  return std::to_array<std::string_view>({"both", "Hostname", "hostname", "none"});
}

struct AgentConfig {
  std::string listen = ":9400";
  std::string state_dir = "/var/lib/gpuward";
  Seconds interval{1};
  Seconds host_interval{10};
  Text counters_file;
  HostLabel host_label = HostLabel::both;
  Text token_file;
  Text tls_certificate;
  Text tls_key;

  Thresholds thresholds;
  std::vector<SiteCheck> site_checks;
  std::vector<NotifyTarget> notify;
};

// The tables [agent], [thresholds], [[site.*]] and [[notify]].
AgentConfig read_agent_config(Section& top);

}  // namespace gpuward
