#include "slurm/conf/cluster.h"

#include <algorithm>

#include "base/text.h"

namespace gpuward::slurm_conf {
namespace {

constexpr std::int64_t kLargestCount = std::int64_t{1} << 54;  // so that a line's worth can be added up
constexpr std::size_t kMostDefaults = 64;

bool is_overridden(const ConfLine& earlier, const ConfLine& later) {
  return std::ranges::all_of(earlier.settings, [&](const Setting& s) { return later.value(s.key).has_value(); });
}

}  // namespace

const ConfLine& Entry::source_of(std::string_view key) const {
  if (line->value(key)) return *line;
  const auto found = std::ranges::find_if(defaults, [&](const ConfLine* each) { return each->value(key).has_value(); });
  return found == defaults.end() ? *line : **found;
}

Number Entry::number(std::string_view key) const {
  return parse_integer(value(key).value_or(""));
}

std::vector<Entry> entries_of(const ConfFile& conf, std::string_view kind) {
  std::vector<Entry> entries;
  std::vector<const ConfLine*> defaults;
  for (const ConfLine& line : conf.lines) {
    if (!line.opens_with(kind)) continue;
    if (same_word(line.settings.front().value, "DEFAULT")) {
      std::erase_if(defaults, [&](const ConfLine* earlier) { return is_overridden(*earlier, line); });
      defaults.insert(defaults.begin(), &line);
      if (defaults.size() > kMostDefaults) defaults.pop_back();
    } else {
      entries.push_back({&line, defaults});
    }
  }
  return entries;
}

CpuLayout cpu_layout_of(const Entry& node) {
  const auto factor = [&](std::string_view key) {
    return std::clamp<std::int64_t>(node.number(key).value_or(1), 1, kMostCpus);
  };
  const std::int64_t cores = factor("CoresPerSocket");
  const std::int64_t threads = factor("ThreadsPerCore");
  const std::int64_t cpus = node.value("CPUs") ? factor("CPUs") : factor("Procs");
  std::int64_t sockets = factor("Boards");
  if (node.value("SocketsPerBoard")) {
    sockets *= factor("SocketsPerBoard");
  } else if (node.value("Sockets")) {
    sockets = factor("Sockets");
  } else if (cpus % (cores * threads) == 0) {
    sockets = cpus / (cores * threads);
  }
  return make_cpu_layout(sockets, cores, threads).value_or(CpuLayout{});
}

std::int64_t cpus_of(const Entry& node) {
  const CpuLayout layout = cpu_layout_of(node);
  const std::int64_t given = node.number("CPUs").value_or(0);
  return given == layout.cores() ? given : std::max<std::int64_t>(given, layout.threads());
}

std::int64_t memory_of(const Entry& node) {
  return parse_count(node.value("RealMemory").value_or("1")).value_or(kLargestCount);
}

std::string features_of(const Entry& node) {
  return node.value("Feature").value_or("") + ',' + node.value("Features").value_or("");
}

Number parse_count(std::string_view text) {
  const Number number = take_unsigned(text);
  if (!number) return std::nullopt;
  const std::string suffix = to_lower(text);
  std::int64_t unit = 1;
  if (!suffix.empty()) {
    const std::size_t power = std::string_view("kmgtp").find(suffix.front());
    const std::string tail = suffix.substr(1);
    if (power == std::string_view::npos || !(tail.empty() || tail == "ib" || tail == "b")) return std::nullopt;
    for (std::size_t i = 0; i <= power; ++i) unit *= tail == "b" ? 1000 : 1024;
  }
  return *number <= kLargestCount / unit ? Number(*number * unit) : std::nullopt;
}

std::vector<GresItem> parse_gres_items(std::string_view text) {
  std::vector<GresItem> items;
  while (!text.empty() && items.size() < kMostSettings) {
    // scontrol's "gpu:4(S:0,1)" is accepted too.
    const std::string_view item = text.substr(0, text.find_first_of(",("));
    text.remove_prefix(item.size());
    if (text.starts_with('(')) text = after(text, ")").value_or("");
    take(text, ",");
    if (item.empty()) continue;
    std::vector<std::string_view> parts = split(item, ':');
    GresItem parsed{.name = std::string(parts.front()), .count = 1};
    if (parts.size() > 1 && (parts.back().empty() || is_digit(parts.back().front()))) {
      parsed.count = parse_count(parts.back());
      if (parsed.count || parts.size() > 2) parts.pop_back();
    }
    std::erase(parts, "no_consume");
    if (parts.size() > 1) parsed.type = parts[1];
    items.push_back(std::move(parsed));
  }
  return items;
}

std::string spell(const std::vector<GresItem>& items) {
  std::vector<std::string> parts;
  parts.reserve(items.size());
  for (const GresItem& item : items) parts.push_back(fmt::format("{}:{}", item.label(), item.count.value_or(1)));
  return join(parts, ",");
}

std::vector<GresItem> items_named(const std::vector<GresItem>& items, std::string_view name) {
  std::vector<GresItem> named;
  for (const GresItem& item : items) {
    if (item.name != name || item.count <= 0) continue;
    const auto same = std::ranges::find(named, item.type, &GresItem::type);
    if (same == named.end()) {
      named.push_back(item);
    } else {
      same->count = std::min(same->count.value_or(0) + item.count.value_or(0), kLargestCount);
    }
  }
  return named;
}

std::int64_t total_of(const std::vector<GresItem>& items) {
  std::int64_t total = 0;
  for (const GresItem& item : items) total = std::min(total + item.count.value_or(0), kLargestCount);
  return total;
}

}  // namespace gpuward::slurm_conf
