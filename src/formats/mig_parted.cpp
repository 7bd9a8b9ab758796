#include "formats/mig_parted.h"

#include <limits>

#include "base/lists.h"
#include "base/text.h"
#include "formats/json_access.h"
#include "formats/yaml.h"

namespace gpuward::mig {
namespace {

using Json = nlohmann::ordered_json;
using json_access::at;

std::string quoted(const Json& value) {
  constexpr std::size_t kLongest = 60;
  return json_access::dump(value).substr(0, kLongest);
}

std::optional<std::int64_t> whole_number(const Json& value, std::int64_t most) {
  if (!value.is_number_integer() || value.get<double>() < 0 || value.get<double>() > static_cast<double>(most))
    return std::nullopt;
  return value.get<std::int64_t>();
}

Result<void> check_keys(const Json& object, std::span<const std::string_view> known) {
  for (const auto& item : object.items()) {
    if (!holds(known, item.key()))
      return fail("there is no key '{}'; the nearest is '{}'", item.key(), nearest(item.key(), known));
  }
  return {};
}

Result<void> read_filter(const Json& filter, ConfigEntry& entry) {
  if (filter.is_null() || (filter.is_string() && json_access::text(filter).empty())) return {};
  for (const Json& item : filter.is_array() ? filter : Json::array({filter})) {
    // Without quotes, YAML makes a number of it.
    const auto id = parse_pci_id(item.is_number_integer() ? item.dump() : json_access::text(item));
    if (!id) return fail("device-filter: {} is no PCI id such as \"0x233010DE\"", quoted(item));
    entry.filter.push_back(*id);
  }
  return {};
}

Result<void> read_indexes(const Json& devices, ConfigEntry& entry) {
  constexpr std::int64_t kHighest = 255;
  if (devices == "all") return {};
  if (!devices.is_array()) return fail("devices must be all, or a list of indexes such as [0, 1]");
  entry.indexes.emplace();
  for (const Json& item : devices) {
    const auto index = whole_number(item, kHighest);
    if (!index) return fail("devices: {} is no index from 0 to {}", quoted(item), kHighest);
    entry.indexes->push_back(*index);
  }
  return {};
}

Result<void> read_goal(const Json& enabled, const Json& devices, Goal& goal) {
  if (!enabled.is_boolean()) return fail("mig-enabled must be true or false");
  goal.is_enabled = enabled.get<bool>();
  if (!goal.is_enabled && devices.empty()) return {};
  if (!goal.is_enabled) return fail("it has mig-devices, but mig-enabled is false");
  if (!devices.is_object()) return fail("mig-devices must give profiles and their counts, or be {{}} for none");
  if (devices.size() > kMostProfilesWanted) return fail("mig-devices has more than {} profiles", kMostProfilesWanted);
  for (const auto& item : devices.items()) {
    const auto name = parse_profile(item.key());
    if (!name) return fail("mig-devices: '{}' is no MIG profile such as 1g.10gb", item.key());
    const auto count = whole_number(item.value(), kMostOfAProfile);
    if (!count) return fail("mig-devices: {} needs a count from 0 to {}", item.key(), kMostOfAProfile);
    if (*count > 0) goal.devices[*name] += static_cast<int>(*count);
  }
  if (goal.devices.empty() && !devices.empty()) return fail("mig-devices: every count is 0; write {{}} for none");
  return {};
}

Result<void> read_entry(const Json& json, ConfigEntry& entry) {
  constexpr auto kKeys = std::to_array<std::string_view>({"devices", "device-filter", "mig-enabled", "mig-devices"});
  if (!json.is_object()) return fail("it must have devices and mig-enabled");
  return check_keys(json, kKeys)
      .and_then([&] { return read_filter(at(json, "device-filter"), entry); })
      .and_then([&] { return read_indexes(at(json, "devices"), entry); })
      .and_then([&] { return read_goal(at(json, "mig-enabled"), at(json, "mig-devices"), entry.goal); });
}

Result<void> read_spec(const Json& spec, std::vector<NamedConfig>& configs) {
  constexpr std::size_t kMostConfigs = 5000;
  constexpr auto kKeys = std::to_array<std::string_view>({"version", "mig-configs"});
  if (auto known = check_keys(spec, kKeys); !known) return known;
  if (at(spec, "version") != "v1") return fail("version must be v1, and is {}", quoted(at(spec, "version")));
  const Json& named = at(spec, "mig-configs");
  if (!named.is_object() || named.empty()) return fail("mig-configs must name at least one config");
  if (configs.size() + named.size() > kMostConfigs) return fail("it has more than {} configs", kMostConfigs);
  for (const auto& item : named.items()) {
    if (!item.value().is_array() || item.value().empty())
      return fail("config '{}' must be a list, with a '-' before each entry", item.key());
    NamedConfig config{item.key()};
    for (const Json& entry : item.value()) {
      if (const auto read = read_entry(entry, config.entries.emplace_back()); !read)
        return fail("config '{}', entry {}: {}", config.name, config.entries.size(), read.error().message);
    }
    const auto earlier = std::ranges::find(configs, config.name, &NamedConfig::name);
    if (earlier != configs.end() && *earlier != config)
      return fail("two different configs are called '{}'", config.name);
    if (earlier == configs.end()) configs.push_back(std::move(config));
  }
  return {};
}

bool is_spec(const Json& document) {
  return document.is_object() && document.contains("mig-configs");
}

// A ConfigMap's data, in which each file is one string.
Result<void> read_files(const Json& data, std::vector<NamedConfig>& configs) {
  for (const auto& file : data.items()) {
    const std::string text = json_access::text(file.value());
    if (!contains(text, "mig-configs")) continue;
    const auto read = parse_yaml(text).and_then([&](const std::vector<Json>& documents) {
      const auto spec = std::ranges::find_if(documents, is_spec);
      return spec == documents.end() ? Result<void>() : read_spec(*spec, configs);
    });
    if (!read) return fail("in {}: {}", file.key(), read.error().message);
  }
  return {};
}

Result<void> read_document(const Json& document, std::vector<NamedConfig>& configs) {
  if (is_spec(document)) return read_spec(document, configs);
  for (const Json& item : at(document, "items")) {
    if (auto read = read_files(at(item, "data"), configs); !read) return read;
  }
  return read_files(at(document, "data"), configs).and_then([&] {
    return read_files(at(document, "migManager", "config", "data"), configs);
  });
}

// "$ cat config.yaml", "ops@login:~$", "[root@gpu07 ~]# kubectl get", "PS C:\> type config.yaml".
bool is_prompt(std::string_view line) {
  std::string_view rest = line;
  const std::string_view first = line.empty() || is_space(line.front()) ? "" : take_word(rest);
  if (first == "$" || first == "%" || first == "PS") return true;
  return !first.starts_with('#') && !first.ends_with(':') && contains(first, "@") &&
         line.find_first_of("$#%") != std::string_view::npos;
}

// It drops the fences of Markdown too. Lines keep their numbers.
std::string without_prompts(std::string_view text) {
  std::string kept;
  while (!text.empty()) {
    if (const std::string_view line = take_line(text); !is_prompt(line) && !line.starts_with("```")) kept += line;
    kept += '\n';
  }
  return kept;
}

Json entry_json(const ConfigEntry& entry) {
  Json json = Json::object();
  for (const PciId& id : entry.filter) json["device-filter"].push_back(id.text());
  json["devices"] = entry.indexes ? Json(*entry.indexes) : Json("all");
  json["mig-enabled"] = entry.goal.is_enabled;
  if (entry.goal.is_enabled) json["mig-devices"] = Json::object();
  for (const auto& [name, count] : entry.goal.devices) json["mig-devices"][name.text()] = count;
  return json;
}

}  // namespace

Result<std::vector<NamedConfig>> parse_parted_configs(std::string_view text) {
  const auto documents = parse_yaml(without_prompts(text));
  if (!documents) return fail(documents.error());
  std::vector<NamedConfig> configs;
  for (const Json& document : *documents) {
    if (const auto read = read_document(document, configs); !read) return fail(read.error());
  }
  if (!configs.empty()) return configs;
  if (trim(text).empty()) return fail("the file is empty");
  return fail("it has no mig-configs{}",
              contains(text, "timeSlicing") ? "; it is the device plugin's configuration for time-slicing" : "");
}

std::string write_parted_configs(const std::vector<NamedConfig>& configs) {
  Json named = Json::object();
  for (const NamedConfig& config : configs) {
    for (const ConfigEntry& entry : config.entries) named[config.name].push_back(entry_json(entry));
  }
  return write_yaml({{"version", "v1"}, {"mig-configs", named}});
}

std::string write_config_map(const NamedConfig& config) {
  std::vector<NamedConfig> configs{{"all-disabled", {{.goal = {.is_enabled = false}}}}};
  if (config.name == configs.front().name) configs.clear();
  configs.push_back(config);
  return write_yaml({{"apiVersion", "v1"},
                     {"kind", "ConfigMap"},
                     {"metadata", {{"name", "custom-mig-config"}}},
                     {"data", {{"config.yaml", write_parted_configs(configs)}}}});
}

}  // namespace gpuward::mig
