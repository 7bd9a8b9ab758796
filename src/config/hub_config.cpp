#include "config/hub_config.h"

#include "base/address.h"
#include "config/section.h"

namespace gpuward {
namespace {

constexpr Seconds kHour{3600};
constexpr std::size_t kMostEntries = 16;

HubTarget read_target(Section& section) {
  HubTarget target;
  int urls = 0;
  for (const auto kind : {HubTarget::Kind::webhook, HubTarget::Kind::slack, HubTarget::Kind::alertmanager}) {
    const Text url = section.text(name_of(kind));
    if (!url) continue;
    ++urls;
    target = {kind, *url};
    if (const auto parsed = parse_url(*url); !parsed)
      section.refuse(name_of(kind), fmt::format("{}: {}", name_of(kind), parsed.error().message));
  }
  update(target.least_severity, section.choice<Severity>("min_severity"));
  if (urls != 1) section.refuse("webhook", "give one of webhook, slack and alertmanager");
  return target;
}

void read_hub(Section& section, HubConfig& config) {
  config.listen = section.text("listen");
  if (const auto address = parse_host_port(config.listen.value_or(":1")); !address)
    section.refuse("listen", "listen: " + address.error().message);
  config.database = section.text("database");
  if (config.database && !config.database->starts_with("postgresql://") && !config.database->starts_with("postgres://"))
    section.refuse("database", "database must be a URL that begins with postgresql://; leave it out for SQLite");
  config.tls_certificate = section.text("tls_certificate");
  config.tls_key = section.text("tls_key");
  if (config.tls_certificate.has_value() != config.tls_key.has_value())
    section.refuse("tls_key", "tls_certificate and tls_key go together");
  config.url = section.text("url");
  if (const auto url = parse_url(config.url.value_or("")); config.url && !url)
    section.refuse("url", "url: " + url.error().message);
  update(config.silent_after, section.duration("silent_after", Seconds(0.5), 24 * kHour));
  update(config.analyse_every, section.duration("analyse_every", Seconds(0.1), kHour));
  update(config.notify_after, section.duration("notify_after", Seconds(0), kHour));
  update(config.keep, section.duration("keep", Seconds(1), 3650 * 24 * kHour));
  update(config.max_nodes, section.integer("max_nodes", 1, 100'000));
  section.tables("notify", [&](Section& entry) {
    if (config.notify.size() == kMostEntries)
      entry.refuse("webhook", fmt::format("more than {} [[hub.notify]] entries", kMostEntries));
    config.notify.push_back(read_target(entry));
  });
}

void read_uplink(Section& section, UplinkConfig& config) {
  config.hubs = section.texts("hubs");
  if (config.hubs.size() > kMostEntries) section.refuse("hubs", fmt::format("more than {} hubs", kMostEntries));
  for (const std::string& url : config.hubs) {
    if (const auto checked = check_hub_url(url); !checked) section.refuse("hubs", "hubs: " + checked.error().message);
  }
  config.token_file = section.text("token_file");
  config.ca_file = section.text("ca_file");
  update(config.interval, section.duration("interval", Seconds(0.2), Seconds(60)));
  update(config.buffer_mib, section.integer("buffer_mib", 1, 4096));
  config.allow = section.choices<OrderKind>("allow");
  config.cluster = section.text("cluster");
  config.metrics_address = section.text("metrics_address");
  if (const auto address = parse_host_port(config.metrics_address.value_or(":1")); !address)
    section.refuse("metrics_address", "metrics_address: " + address.error().message);
}

}  // namespace

Result<void> check_hub_url(std::string_view url) {
  const auto parts = parse_url(url);
  if (!parts) return fail(parts.error());
  if (!parts->tls && !is_loopback(parts->server.host)) return fail("a hub on another machine needs an https URL");
  return {};
}

UplinkConfig read_uplink_config(Section& top) {
  UplinkConfig config;
  top.table("uplink", [&](Section& section) { read_uplink(section, config); });
  return config;
}

HubConfig read_hub_config(Section& top) {
  HubConfig config;
  top.table("hub", [&](Section& section) { read_hub(section, config); });
  return config;
}

}  // namespace gpuward
