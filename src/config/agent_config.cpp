#include "config/agent_config.h"

#include <re2/re2.h>

#include <algorithm>

#include "base/address.h"
#include "base/text.h"
#include "config/section.h"

namespace gpuward {
namespace {

using Kind = SiteCheck::Kind;
constexpr Seconds kHour{3600};
constexpr Seconds kDay{86400};

void read_agent(Section& section, AgentConfig& config) {
  update(config.listen, section.text("listen"));
  if (const auto address = parse_host_port(config.listen); !address)
    section.refuse("listen", "listen: " + address.error().message);
  update(config.state_dir, section.text("state_dir"));
  update(config.interval, section.duration("interval", Seconds(0.001), Seconds(60)));
  update(config.host_interval, section.duration("host_interval", Seconds(0.1), kHour));
  update(config.host_label, section.choice<HostLabel>("host_label"));
  config.counters_file = section.text("counters_file");
  config.token_file = section.text("token_file");
  config.tls_certificate = section.text("tls_certificate");
  config.tls_key = section.text("tls_key");
  if (config.tls_certificate.has_value() != config.tls_key.has_value())
    section.refuse("tls_key", "tls_certificate and tls_key go together");
}

void read_thresholds(Section& section, Thresholds& limits) {
  constexpr double kLarge = 1e12;
  update(limits.confirm, section.duration("confirm", Seconds(0), kHour));
  update(limits.clear_after, section.duration("clear_after", Seconds(0), kDay));
  update(limits.clear_ratio, section.decimal("clear_ratio", 0.01, 1));
  update(limits.ecc_weekly_errors, section.integer("ecc_weekly_errors", 1, 1'000'000'000));
  update(limits.ecc_growth, section.decimal("ecc_growth", 1.01, 1000));
  update(limits.nvlink_window, section.duration("nvlink_window", Seconds(1), kDay));
  update(limits.nvlink_errors_per_minute, section.decimal("nvlink_errors_per_minute", 0.001, kLarge));
  update(limits.nvlink_critical_errors_per_minute, section.decimal("nvlink_critical_errors_per_minute", 0.001, kLarge));
  update(limits.nvlink_recoveries, section.decimal("nvlink_recoveries", 1, kLarge));
  update(limits.throttle_window, section.duration("throttle_window", Seconds(1), kDay));
  update(limits.throttle_share, section.decimal("throttle_share", 0.01, 1));
  update(limits.throttle_clock_loss, section.decimal("throttle_clock_loss", 0, 1));
  update(limits.pcie_window, section.duration("pcie_window", Seconds(1), kDay));
  limits.pcie_replays_per_minute = section.decimal("pcie_replays_per_minute", 0.001, kLarge);
  update(limits.repeat_window, section.duration("repeat_window", Seconds(1), 365 * kDay));
  update(limits.repeat_count, section.integer("repeat_count", 2, 32));
}

std::string required_text(Section& section, std::string_view key) {
  std::string text = section.text(key).value_or("");
  if (text.empty()) section.refuse(key, fmt::format("{} is required", key));
  return text;
}

std::vector<std::string> read_command(Section& section, std::string_view key) {
  std::vector<std::string> command = section.texts(key);
  if (command.size() == 1 && contains(command[0], " ") && !command[0].starts_with('/')) {
    section.refuse(
        key, fmt::format(R"({} is run without a shell: write it as a list, such as ["check_disk", "-w", "10%"])", key));
  }
  return command;
}

SiteCheck read_site_check(Section& section, Kind kind) {
  SiteCheck check{.kind = kind, .hosts = read_hosts(section)};
  if (kind == Kind::disk || kind == Kind::log) check.severity = Severity::warning;
  update(check.severity, section.choice<Severity>("severity"));
  if (kind == Kind::command || kind == Kind::log) {
    check.name = required_text(section, "name");
  } else {
    check.target = required_text(section, kind == Kind::mount || kind == Kind::disk ? "path" : "name");
    check.name = fmt::format("{} {}", name_of(kind), check.target);
  }
  if (kind == Kind::log) {
    check.target = required_text(section, "pattern");
    check.lasts = section.duration("lasts", Seconds(1), 365 * kDay);
    if (const RE2 pattern(check.target, RE2::Quiet); !pattern.ok())
      section.refuse("pattern", "pattern: " + pattern.error());
    return check;
  }
  update(check.every, section.duration("every", Seconds(0.1), kDay));
  update(check.timeout, section.duration("timeout", Seconds(0.1), kHour));
  if (kind == Kind::disk) update(check.least_free_percent, section.decimal("min_free_percent", 0, 100));
  if (kind == Kind::command) check.command = read_command(section, "run");
  if (kind == Kind::command && check.command.empty()) section.refuse("run", "run is required");
  return check;
}

NotifyTarget read_notify_target(Section& section) {
  NotifyTarget target{section.text("webhook"), read_command(section, "command")};
  update(target.least_severity, section.choice<Severity>("min_severity"));
  if (target.webhook.has_value() != target.command.empty()) section.refuse("webhook", "give either webhook or command");
  if (const auto url = parse_url(target.webhook.value_or("")); target.webhook && !url)
    section.refuse("webhook", "webhook: " + url.error().message);
  return target;
}

}  // namespace

AgentConfig read_agent_config(Section& top) {
  constexpr std::size_t kMostSiteChecks = 128;
  constexpr std::size_t kMostTargets = 16;
  AgentConfig config;
  top.table("agent", [&](Section& section) { read_agent(section, config); });
  top.table("thresholds", [&](Section& section) { read_thresholds(section, config.thresholds); });
  top.table("site", [&](Section& site) {
    for (const Kind kind : {Kind::command, Kind::unit, Kind::mount, Kind::link, Kind::disk, Kind::log}) {
      site.tables(name_of(kind), [&](Section& section) {
        SiteCheck check = read_site_check(section, kind);
        const auto is_twin = [&](const SiteCheck& other) {
          return other.name == check.name && other.hosts.patterns == check.hosts.patterns;
        };
        if (std::ranges::any_of(config.site_checks, is_twin))
          section.refuse("name", fmt::format("there is a check '{}' already", check.name));
        if (config.site_checks.size() == kMostSiteChecks)
          section.refuse("name", fmt::format("more than {} site checks", kMostSiteChecks));
        config.site_checks.push_back(std::move(check));
      });
    }
  });
  top.tables("notify", [&](Section& section) {
    if (config.notify.size() == kMostTargets)
      section.refuse("webhook", fmt::format("more than {} [[notify]] entries", kMostTargets));
    config.notify.push_back(read_notify_target(section));
  });
  return config;
}

}  // namespace gpuward
