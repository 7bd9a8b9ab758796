// The values of slurm.conf that are words or times.

#include <algorithm>

#include "base/text.h"
#include "slurm/conf/batch_script.h"
#include "slurm/conf/choices.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

bool is_surely_refused(const ClusterView& cluster, const Choices& choices, std::string_view item) {
  const Release release = cluster.release;
  if (release < kOldestKnown || release > kNewestKnown) return false;
  if (choices.kind == Choices::Kind::fixed) return true;
  if (choices.kind == Choices::Kind::growing) return release == kOldestKnown || release == kNewestKnown;
  return choices.is_withdrawn(item) || (choices.is_misspelt(item) && !cluster.conf.slurm.value("PluginDir"));
}

void check_words(const ClusterView& cluster, const Choices& choices, const ConfLine& line, LintLog& log) {
  const std::string value = line.value(choices.key).value_or("");
  const auto items = choices.kind == Choices::Kind::fixed ? std::vector<std::string_view>{value} : split(value, ',');
  const auto wrong = std::ranges::find_if(items, [&](auto item) { return !item.empty() && !choices.has(item); });
  if (wrong == items.end()) return;

  std::string fix = fmt::format("Remove it, or correct it; the nearest is {}.", choices.nearest_to(*wrong));
  if (choices.kind == Choices::Kind::fixed || choices.is_withdrawn(*wrong)) {
    fix = fmt::format("Write one of: {}.", replace_all(replace_all(choices.words, ":*", ":N"), "*", ""));
  } else if (choices.is_misspelt(*wrong)) {
    std::vector<std::string> corrected(items.begin(), items.end());
    corrected[wrong - items.begin()] = choices.nearest_to(*wrong);
    fix = write_line(line.with(choices.key, join(corrected, ",")));
  }
  if (is_surely_refused(cluster, choices, *wrong)) {
    log.broken("slurm-conf-syntax", line, fmt::format("Slurm stops at '{}' in {}", *wrong, choices.key), fix);
  } else {
    log.warn("slurm-conf-syntax", line,
             fmt::format("Slurm stops at '{}' in {}, unless {}", *wrong, choices.key,
                         choices.kind == Choices::Kind::plugin ? "such a plugin is installed" : "this release has it"),
             fix);
  }
}

void check_time(const ConfLine& line, std::string_view key, LintLog& log) {
  const std::string value = line.value(key).value_or("");
  // Slurm makes something of most runs of digits, dashes and colons.
  const bool is_near = value.find_first_not_of("0123456789-:") == std::string::npos;
  if (parse_time_limit(value) || (is_near && std::ranges::count(value, ':') <= 2)) return;
  log.broken("slurm-conf-syntax", line, fmt::format("Slurm stops at '{}' in {}", value, key),
             "Write MINUTES, HOURS:MINUTES:SECONDS, DAYS-HOURS or UNLIMITED.");
}

// Only the value in force counts: Slurm never looks at one that a later line overrides.
void check_entries(const ClusterView& cluster, Scope scope, const std::vector<Entry>& entries, LintLog& log) {
  for (const Entry& entry : entries) {
    for (const Choices& choices : all_choices()) {
      if (choices.scope == scope) check_words(cluster, choices, entry.source_of(choices.key), log);
    }
    if (scope != Scope::partition) continue;
    for (const char* key : {"MaxTime", "DefaultTime"}) check_time(entry.source_of(key), key, log);
  }
}

}  // namespace

void check_values(const ClusterView& cluster, LintLog& log) {
  for (const Choices& choices : all_choices()) {
    const ConfLine* line = choices.scope == Scope::slurm ? cluster.conf.slurm.last(choices.key) : nullptr;
    if (line != nullptr) check_words(cluster, choices, *line, log);
  }
  check_entries(cluster, Scope::node, cluster.nodes, log);
  check_entries(cluster, Scope::partition, cluster.partitions, log);
}

}  // namespace gpuward::slurm_conf
