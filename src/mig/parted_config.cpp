#include "mig/parted_config.h"

#include <algorithm>
#include <limits>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward::mig {
namespace {

std::optional<std::uint32_t> parse_id(std::string_view text) {
  const std::string lower = to_lower(text);
  std::string_view digits = lower;
  const Number id = take_unsigned(digits, digits.starts_with("0x") ? 16 : 10);
  if (!id || !digits.empty() || *id > std::numeric_limits<std::uint32_t>::max()) return std::nullopt;
  return static_cast<std::uint32_t>(*id);
}

}  // namespace

std::string PciId::text() const {
  return subsystem ? fmt::format("0x{:08X}:0x{:08X}", device, *subsystem) : fmt::format("0x{:08X}", device);
}

std::optional<PciId> parse_pci_id(std::string_view text) {
  const auto device = parse_id(text.substr(0, text.find(':')));
  const auto rest = after(text, ":");
  const auto subsystem = parse_id(rest.value_or(""));
  if (!device || (rest && !subsystem)) return std::nullopt;
  return PciId{*device, subsystem};
}

const ConfigEntry* NamedConfig::entry_for(std::int64_t index, const PciId& id) const {
  const auto admits = [&](const PciId& filter) {
    return filter.device == id.device && (!filter.subsystem || filter.subsystem == id.subsystem);
  };
  const auto last = std::find_if(entries.rbegin(), entries.rend(), [&](const ConfigEntry& entry) {
    return (entry.filter.empty() || std::ranges::any_of(entry.filter, admits)) &&
           (!entry.indexes || holds(*entry.indexes, index));
  });
  return last == entries.rend() ? nullptr : &*last;
}

Result<NamedConfig> select_config(const std::vector<NamedConfig>& configs, std::string_view name) {
  if (configs.empty()) return fail("it has no configs");
  if (name.empty() && configs.size() == 1) return configs.front();
  if (name.empty())
    return fail("it has {} configs; choose one with --name, such as {}", configs.size(), configs.back().name);
  if (const auto found = std::ranges::find(configs, name, &NamedConfig::name); found != configs.end()) return *found;
  std::vector<std::string_view> names;
  for (const NamedConfig& config : configs) names.emplace_back(config.name);
  return fail("it has no config '{}'; the nearest is '{}'", name, nearest(name, names));
}

Text stock_config_name(const Goal& goal, const Geometry& geometry) {
  if (goal.devices.empty()) return goal.is_enabled ? "all-enabled" : "all-disabled";
  const auto& [name, count] = *goal.devices.begin();
  const Profile* profile = geometry.find(name.text());
  if (goal.devices.size() > 1 || profile == nullptr || count != profile->most) return std::nullopt;
  return "all-" + replace_all(profile->name, "+", ".");
}

}  // namespace gpuward::mig
