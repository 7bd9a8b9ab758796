// What Slurm's parser makes of each line, whatever the node.

#include <algorithm>
#include <array>
#include <map>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/conf/keys.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

// Lines whose later keys are not judged.
constexpr auto kOtherLists = std::to_array<std::string_view>({"downnodes", "nodeset", "frontendname", "poweraction"});
constexpr auto kHooks = std::to_array<std::string_view>({"prolog", "epilog", "prologslurmctld", "epilogslurmctld"});

std::optional<Scope> scope_of_rest(Scope file, const ConfLine& line) {
  if (file == Scope::gres && (line.opens_with("Name") || line.opens_with("NodeName"))) return Scope::record;
  if (file == Scope::slurm && line.opens_with("NodeName")) return Scope::node;
  if (file == Scope::slurm && line.opens_with("PartitionName")) return Scope::partition;
  return std::nullopt;
}

bool is_number(std::string_view value) {
  if (same_word(value, "UNLIMITED") || same_word(value, "INFINITE")) return true;
  const int base = take(value, "0x") ? 16 : 10;
  return take_unsigned(value, base) && (value.empty() || same_word(value, "k"));
}

class SyntaxCheck {
 public:
  SyntaxCheck(Scope file, Release release, LintLog& log) : file_(file), release_(release), log_(log) {}

  void check(const ConfLine& line) {
    if (line.settings.empty() || !line.rest.empty()) return refuse_words(line);
    if (!check_key(file_, line, line.settings.front())) return;
    const std::string first = to_lower(line.settings.front().key);
    if (const auto scope = scope_of_rest(file_, line)) {
      for (std::size_t i = 1; i < line.settings.size(); ++i) check_key(*scope, line, line.settings[i]);
      check_repeats_within(line);
    } else if (!holds(kOtherLists, first)) {
      check_single(line, first);
    }
  }

 private:
  void refuse_words(const ConfLine& line) {
    const std::string word(split_words(line.rest).at(0).substr(0, 60));
    std::string fix = "Write Key=Value with no space in the value, or start a comment with #.";
    if (same_word(word, "include")) fix = "Include must stand at the very start of its line:\n" + line.rest;
    if (word.ends_with('=')) fix = fmt::format("Give it a value, or write {}\"\".", word);
    if (contains(line.text, "\xc2\xa0"))
      fix = "The line holds no-break spaces. " + write_line(replace_all(trim(line.text), "\xc2\xa0", " "));
    log_.broken("slurm-conf-syntax", line, fmt::format("Slurm stops at '{}', which is no Key=Value", word), fix);
  }

  bool check_key(Scope scope, const ConfLine& line, const Setting& setting) {
    const Key* key = find_key(scope, setting.key);
    if (key == nullptr) {
      refuse_unknown(scope, line, setting);
      return false;
    }
    if (key->value == Key::Value::flag && !parse_flag(setting.value)) {
      log_.broken("slurm-conf-syntax", line, fmt::format("{} takes yes or no, not '{}'", key->name, setting.value),
                  "Write one of them.");
    } else if (key->value == Key::Value::number && !is_number(setting.value)) {
      const Number bytes = contains(key->name, "Mem") ? parse_count(setting.value) : std::nullopt;
      log_.broken(
          "slurm-conf-syntax", line, fmt::format("{} takes a plain number, not '{}'", key->name, setting.value),
          bytes ? "It is in MiB. " + write_line(line.with(key->name, std::to_string(*bytes >> 20))) : "Write one.");
    }
    check_age(*key, line);
    return true;
  }

  void refuse_unknown(Scope scope, const ConfLine& line, const Setting& setting) {
    if (log_.count(Severity::critical) == LintLog::kMostOfOneSeverity) return;
    if (scope == Scope::gres && find_key(Scope::record, setting.key) != nullptr && line.value("Name")) {
      std::vector<Setting> sorted = line.settings;
      std::ranges::stable_sort(sorted, {}, [](const Setting& s) {
        return std::pair(!same_word(s.key, "NodeName"), !same_word(s.key, "Name"));
      });
      return log_.broken("slurm-conf-syntax", line, "A gres.conf record must start with NodeName or Name",
                         write_line(spell_line(sorted)));
    }
    if (scope == Scope::record && same_word(setting.key, "NodeName"))
      return refuse_unknown(Scope::gres, line, {"Name"});
    const bool is_known_release = release_ >= kOldestKnown && release_ <= kNewestKnown;
    log_.add(is_known_release ? Severity::critical : Severity::warning, "slurm-conf-syntax", line,
             fmt::format("Slurm {} knows no key {} here, and stops at it",
                         release_name(std::clamp(release_, kOldestKnown, kNewestKnown)), setting.key),
             fmt::format("Remove it, or correct it; the nearest key is {}.", nearest_key(scope, setting.key)));
  }

  void check_age(const Key& key, const ConfLine& line) {
    using Age = Key::Age;
    const auto say = [&](Severity severity, std::string_view what) {
      log_.add(severity, "slurm-conf-setting", line, fmt::format("{} {}", key.name, what),
               key.age == Age::added ? "Remove it, or name the cluster's release with --slurm-version." : "Remove it.");
    };
    if (key.age == Age::added && release_ <= kOldestKnown) {
      say(Severity::critical, fmt::format("is newer than Slurm {}, which stops at it", release_name(release_)));
    } else if ((key.age == Age::removed && release_ >= kOldestKnown) ||
               (key.age == Age::dropped && release_ >= kNewestKnown)) {
      say(Severity::critical, "was removed from Slurm, which stops at it");
    } else if (key.age == Age::dropped && release_ > kOldestKnown) {
      say(Severity::warning, fmt::format("is obsolete, and Slurm {} stops at it", release_name(kNewestKnown)));
    } else if (key.age == Age::ignored && release_ >= kNewestKnown) {
      say(Severity::warning, "is obsolete: Slurm logs an error and ignores it");
    }
  }

  void check_single(const ConfLine& line, const std::string& key) {
    if (line.settings.size() > 1) {
      log_.broken("slurm-conf-syntax", line,
                  fmt::format("Slurm stops at anything that follows {} on its line", line.settings[0].key),
                  write_line(spell_line({line.settings[0]}) + '\n' +
                             spell_line({line.settings.begin() + 1, line.settings.end()})));
    }
    if (key == "slurmctldhost" || (holds(kHooks, key) && release_ > kOldestKnown)) return;
    if (const ConfLine* earlier = std::exchange(seen_[key], &line)) {
      log_.warn("slurm-conf-repeated", line,
                fmt::format("{} is set again, so Slurm logs an error and drops the value at {}:{}",
                            line.settings[0].key, earlier->file, earlier->number),
                "Keep one line, with all the values that you want.");
    }
  }

  void check_repeats_within(const ConfLine& line) {
    std::vector<std::string> keys;
    std::vector<std::string> repeated;
    for (std::size_t i = 1; i < line.settings.size(); ++i) {
      const std::string& key = line.settings[i].key;
      if (holds(keys, to_lower(key))) add_once(repeated, key);
      keys.push_back(to_lower(key));
    }
    if (repeated.empty()) return;
    const auto is_name = [](const Setting& setting) { return same_word(setting.key, "Name"); };
    std::string fix = "Keep one of each.";
    if (std::ranges::count_if(line.settings, is_name) > 1) {
      const std::string scope = line.opens_with("NodeName") ? spell_line({line.settings[0]}) + ' ' : "";
      fix = "Give each record its own line:";
      for (const Setting& setting : std::span(line.settings).subspan(scope.empty() ? 0 : 1))
        fix += (is_name(setting) ? '\n' + scope : " ") + spell_line({setting});
    }
    log_.warn("slurm-conf-repeated", line,
              fmt::format("The line repeats {}, and Slurm keeps only the last value", join(repeated, ", ")), fix);
  }

  Scope file_;
  Release release_;
  LintLog& log_;
  std::map<std::string, const ConfLine*> seen_;
};

// False if the file's meaning is in doubt.
bool check_file(const ConfFile& file, Scope scope, Release release, LintLog& log) {
  bool is_whole = true;
  for (const auto& [kind, at, what] : file.faults) {
    if (kind == FileFault::Kind::encoding) {
      log.broken("slurm-conf-encoding", at, fmt::format("The file {}, which Slurm cannot read", what),
                 "Save it as plain UTF-8 with no byte order mark.");
    } else {
      log.broken("slurm-conf-syntax", at, what + ", so Slurm does not start",
                 "Name one file that every node has. To judge a copy of the folder, copy that file into it too.");
      is_whole = false;
    }
  }
  SyntaxCheck syntax(scope, release, log);
  for (const ConfLine& line : file.lines) {
    syntax.check(line);
    const auto rest = scope_of_rest(scope, line);
    const auto is_known = [&](const Setting& s) {
      return find_key(Scope::record, s.key) != nullptr || &s == line.settings.data();
    };
    if (scope == Scope::gres && !line.settings.empty()) {
      is_whole = is_whole && line.rest.empty() &&
                 (rest ? std::ranges::all_of(line.settings, is_known)
                       : line.opens_with("AutoDetect") && line.settings.size() == 1);
    }
  }
  return is_whole;
}

}  // namespace

bool check_syntax(const ClusterView& cluster, LintLog& log) {
  const bool slurm = check_file(cluster.conf.slurm, Scope::slurm, cluster.release, log);
  // Without GresTypes, slurmd never opens gres.conf.
  const bool gres = cluster.gres_types.empty() || check_file(cluster.conf.gres, Scope::gres, cluster.release, log);
  check_file(cluster.conf.cgroup, Scope::cgroup, cluster.release, log);
  return slurm && gres;
}

}  // namespace gpuward::slurm_conf
