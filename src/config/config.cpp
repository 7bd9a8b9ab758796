#include "config/config.h"

#include "base/text.h"
#include "config/section.h"
#include "model/finding_kinds.h"
#include "model/snapshot.h"

namespace gpuward {
namespace {

constexpr std::int64_t kDay = 86400;

Config::Expectation read_expectation(Section& section) {
  constexpr std::int64_t kMost = kMostGpus;
  constexpr double kMostBusbw = 100'000;
  return {read_hosts(section),
          section.integer("gpus", 0, kMost),
          section.integer("nvlinks_per_gpu", 0, kMost),
          section.integer("infiniband_ports", 0, kMost),
          section.decimal("nccl_busbw_in_node", 0, kMostBusbw),
          section.decimal("nccl_busbw_between_nodes", 0, kMostBusbw)};
}

Text read_code(Section& section) {
  const Text code = section.text("code");
  if (!code) return std::nullopt;
  const std::string lower = to_lower(*code);
  std::string_view number = lower;
  const bool is_sxid = take(number, "sxid:");
  if ((is_sxid || take(number, "xid:")) && parse_integer(number) >= 0)
    return fmt::format("{}xid:{}", is_sxid ? "s" : "", parse_integer(number).value_or(0));
  section.refuse("code", R"(code must look like "xid:109" or "sxid:12028")");
  return std::nullopt;
}

Config::DatedOverride read_silence(Section& section) {
  Config::DatedOverride entry{.hosts = read_hosts(section)};
  Override& rule = entry.rule;
  rule.finding = section.text("finding");
  rule.code = read_code(section);
  rule.gpu = section.text("gpu");
  rule.reason = section.text("reason").value_or("");
  if (const Number last_day = section.day("until")) {
    rule.until = format_utc(*last_day, "%F");
    entry.ends_at = *last_day + kDay;
  }

  if (rule.finding && find_kind(*rule.finding) == nullptr) {
    section.refuse("finding", fmt::format("no finding has the id '{}'; the nearest is '{}'", *rule.finding,
                                          nearest_finding_id(*rule.finding)));
  }
  if (rule.gpu && !parse_uuid(*rule.gpu) && !parse_pci_address(*rule.gpu))
    section.refuse("gpu", "gpu must be a UUID or a PCI address");
  if (!rule.finding && !rule.code) section.refuse("finding", "say which findings this is for, with finding or code");
  if (trim(rule.reason).empty()) section.refuse("reason", "give a reason, for whoever reads the report");
  return entry;
}

Config::DatedOverride read_override(Section& section) {
  Config::DatedOverride entry = read_silence(section);
  entry.rule.severity = section.choice<Severity>("severity");
  if (!entry.rule.severity) section.refuse("severity", "severity is required");
  return entry;
}

}  // namespace

Policy Config::policy_for(const Text& host, std::int64_t now) const {
  Policy policy{.boot_grace_seconds = boot_grace.count()};
  for (const Expectation& expected : expectations) {
    if (!expected.hosts.include(host)) continue;
    if (!policy.gpus) policy.gpus = expected.gpus;
    if (!policy.nvlinks_per_gpu) policy.nvlinks_per_gpu = expected.nvlinks_per_gpu;
    if (!policy.infiniband_ports) policy.infiniband_ports = expected.infiniband_ports;
    if (!policy.nccl_busbw_in_node) policy.nccl_busbw_in_node = expected.nccl_busbw_in_node;
    if (!policy.nccl_busbw_between_nodes) policy.nccl_busbw_between_nodes = expected.nccl_busbw_between_nodes;
  }
  for (const DatedOverride& entry : overrides) {
    if (entry.hosts.include(host) && (!entry.ends_at || now < entry.ends_at)) policy.overrides.push_back(entry.rule);
  }
  return policy;
}

Result<Config> parse_config(std::string_view text, const std::string& file) {
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return fail("{}:{}: {}", file, error.source().begin.line, error.description());
  }

  Config config;
  const auto error = Section::read_file(root, file, [&](Section& top) {
    top.table("check", [&](Section& check) {
      config.timeout = check.duration("timeout", Seconds(0.1), Seconds(3600)).value_or(config.timeout);
      config.boot_grace = check.duration("boot_grace", Seconds(0), Seconds(kDay)).value_or(config.boot_grace);
    });
    config.agent = read_agent_config(top);
    config.test = read_test_config(top);
    config.remedy = read_remedy_config(top);
    config.slurm = read_slurm_config(top);
    config.kubernetes = read_kubernetes_config(top);
    config.jobs = read_jobs_config(top);
    config.uplink = read_uplink_config(top);
    config.hub = read_hub_config(top);
    top.tables("expect", [&](Section& entry) { config.expectations.push_back(read_expectation(entry)); });
    top.tables("silence", [&](Section& entry) { config.overrides.push_back(read_silence(entry)); });
    top.tables("override", [&](Section& entry) { config.overrides.push_back(read_override(entry)); });
  });
  if (error) return fail(*error);
  return config;
}

}  // namespace gpuward
