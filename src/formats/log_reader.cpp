#include "formats/log_reader.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "base/time.h"
#include "formats/fabric_manager_messages.h"

namespace gpuward {
namespace {

using Speaker = LogLine::Speaker;
constexpr std::size_t kMostBoots = 64;
constexpr std::size_t kMostCodes = 4096;

// Lines can be logged slightly out of order, a log can be sorted newest first, and the wall clock can step. None of
// those is a reboot.
bool uptime_restarted(const Moment& previous, const Moment& now, bool descending, std::string_view message) {
  constexpr double kJitter = 5;
  constexpr double kEarlyInBoot = 600;
  constexpr double kDay = 86400;
  if (!previous.uptime || !now.uptime) return false;
  const double advance = *now.uptime - *previous.uptime;
  if (!previous.wall || !now.wall) {
    return advance < -kJitter && !descending && *now.uptime < kEarlyInBoot && *now.uptime < *previous.uptime / 2;
  }
  const double booted_after = *now.wall - *now.uptime - *previous.wall;
  if (advance < 0) return booted_after > 0 || (advance < -kJitter && *now.wall >= *previous.wall);
  return booted_after > kDay && (advance > kEarlyInBoot / 2 || message.starts_with("NVRM: loading"));
}

// A shell prompt, or the rule under a host's name in dshbak's output.
bool separates_outputs(std::string_view text) {
  const std::string_view start = text.substr(0, 80);
  return text.starts_with("--------") || text.starts_with("==> ") || contains(start, "$ ") || contains(start, "# ");
}

// Only what outlasts a reboot is read from old boots, so the oldest can share one record.
void fold_oldest_boots(std::vector<BootLog>& boots) {
  BootLog& oldest = boots[0];
  BootLog& next = boots[1];
  oldest.log.merge(next.log);
  oldest.gpus.merge(next.gpus);
  if (next.wall) widen(oldest.wall, next.wall->last);
  boots.erase(boots.begin() + 1);
}

void note_clocks(BootLog& boot, const LogLine& entry, const Moment& at) {
  boot.is_syslog = boot.is_syslog || entry.is_syslog;
  if (at.uptime) widen(boot.uptime, *at.uptime);
  if (!at.wall || !entry.wall) return;
  if (!boot.wall) {
    boot.wall_clock = entry.wall->clock;
    boot.utc_offset = entry.wall->utc_offset;
  }
  widen(boot.wall, *at.wall);
  if (at.uptime && !boot.boot_wall) boot.boot_wall = *at.wall - *at.uptime;
}

}  // namespace

void LogReader::start_section(BootLog::Standing standing) {
  standing_ = standing;
  ++section_;
  last_host_ = nullptr;
}

bool LogReader::read_boot_mark(std::string_view text) {
  if (text.starts_with("-- Boot ") || text.starts_with("-- Reboot --")) {
    ++boot_marks_;
    return true;
  }
  return text.starts_with("-- Logs begin at ") || text.starts_with("-- Journal begins at ");
}

LogReader::Host* LogReader::host_named(std::string_view name, std::size_t line) {
  if (name == "localhost" || name == "localhost.localdomain" || name == "unknown") name = {};
  // A line without a host, such as the rest of a wrapped message, belongs to the one before it.
  if (last_host_ != nullptr && (name.empty() || name == last_host_->first)) return &last_host_->second;
  auto found = hosts_.find(name);
  if (found == hosts_.end()) {
    if (hosts_.size() == Contents::kMostParts) {
      if (!std::exchange(reported_overflow_, true)) {
        contents_.add_problem(line, fmt::format("the log is from more than {} hosts", Contents::kMostParts));
      }
      return nullptr;
    }
    found = hosts_.emplace(name, Host{.node = {.host = name.empty() ? Text() : Text(name), .origin = contents_.file}})
                .first;
  }
  last_host_ = &*found;
  return &found->second;
}

Moment LogReader::moment_of(const LogLine& entry, std::size_t line, Host& host) {
  constexpr double kHalfYear = 183 * 86400;
  if (entry.speaker == Speaker::unknown) return {host.previous.uptime, host.previous.wall, line};
  Moment at{.uptime = entry.uptime, .line = line};
  if (!entry.wall) return at;
  at.wall = entry.wall->seconds;
  if (entry.wall->clock == BootLog::WallClock::local_without_year) {
    constexpr int kMostYears = 100;
    if (host.years_passed != 0) at.wall = add_years(entry.wall->seconds, host.years_passed);
    const double step = *at.wall - host.previous.wall.value_or(*at.wall);
    // December after January is a line from the old year, but only just: further back, it is simply later this year.
    const int turn = step < -kHalfYear ? 1 : step > 1.9 * kHalfYear ? -1 : 0;
    if (turn != 0 && std::abs(host.years_passed + turn) < kMostYears) {
      host.years_passed += turn;
      at.wall = add_years(entry.wall->seconds, host.years_passed);
    }
  }
  return at;
}

BootLog& LogReader::boot_of(const LogLine& entry, const Moment& at, Host& host) {
  std::vector<BootLog>& boots = host.node.boots;
  if (!entry.boot_id.empty() && host.section == section_) {
    const auto known = std::ranges::find_if(boots, [&](const BootLog& boot) { return boot.boot_id == entry.boot_id; });
    if (known != boots.end()) {
      host.open_boot = known - boots.begin();
      return *known;
    }
  }

  const bool marked = std::exchange(host.boot_marks, boot_marks_) != boot_marks_;
  const bool new_section = std::exchange(host.section, section_) != section_;
  const bool banner = (entry.speaker == Speaker::kernel && entry.message.starts_with("Linux version ")) ||
                      (entry.speaker == Speaker::fabric_manager && starts_fabric_manager(entry.message));
  const bool restarted =
      marked || banner || (!new_section && uptime_restarted(host.previous, at, host.descending, entry.message));
  if (!boots.empty() && !restarted && !new_section && entry.boot_id.empty()) return boots[host.open_boot];

  if (boots.size() == kMostBoots) fold_oldest_boots(boots);
  host.open_boot = boots.size();
  host.messages = {};
  host.previous = {.wall = at.wall};
  return boots.emplace_back(BootLog{.file = contents_.file,
                                    .section = section_,
                                    .first_line = at.line,
                                    .standing = standing_,
                                    .boot_id = entry.boot_id.empty() ? Text() : Text(entry.boot_id),
                                    .opens_with_boot = restarted,
                                    .is_fabric_managers = entry.speaker == Speaker::fabric_manager});
}

void LogReader::read_entry(const LogLine& entry, const Line& line, Host& host) {
  const Moment at = moment_of(entry, line.number, host);
  BootLog& boot = boot_of(entry, at, host);
  note_clocks(boot, entry, at);
  if (at.uptime && host.previous.uptime && at.uptime != host.previous.uptime) {
    host.descending = *at.uptime < *host.previous.uptime - 1;
  }
  if (at.uptime) host.previous.uptime = at.uptime;
  if (at.wall) host.previous.wall = at.wall;
  boot.is_kernel_log = boot.is_kernel_log || entry.speaker == Speaker::kernel || entry.speaker == Speaker::unknown;

  // A journal entry's JSON is mostly bookkeeping.
  const std::string_view quoted = line.text.starts_with('{') ? entry.message : line.text;
  std::optional<Occurrence> event;
  if (concerns_fabric_manager(entry)) {
    event = read_fabric_manager_message(entry.message, quote_line(contents_.file, line.number, quoted),
                                        boot.fabric_manager);
  } else if (entry.speaker != Speaker::program) {
    event = host.messages.read(entry.message, boot);
    if (host.messages.take_damage()) contents_.add_problem(line.number, "this Xid line is cut off or damaged");
  }
  if (!event) return;

  event->at = at;
  event->count = entry.repeats;
  event->file = contents_.file;
  event->text = quoted;
  if (event->signature.kind == EventKind::sxid && event->signature.device && boot.switches.size() < kMostGpus) {
    boot.switches.insert(*event->signature.device);
  }
  if (const Text code = event->signature.code_name()) {
    auto& seen = host.node.codes_seen;
    if (seen.size() < kMostCodes || seen.contains(*code)) seen[*code] += entry.repeats;
  }
  const std::size_t known_events = boot.log.events().size();
  const bool added = boot.log.add(*event);
  progress_ = {progress_.lines + 1, progress_.events + boot.log.events().size() - known_events, event->signature};
  if (!added && !std::exchange(reported_overflow_, true)) {
    contents_.add_problem(line.number,
                          fmt::format("one boot has more than {} different events", EventLog::kMostEvents));
  }
}

bool LogReader::read(const Line& line) {
  if (read_boot_mark(line.text)) return true;
  std::optional<LogLine> entry;
  if (line.text.starts_with("{\"") || line.text.starts_with("{ \"")) {
    entry = parse_journal_entry(line.text, journal_);
    const bool from_journal = contains(line.text, "\"_BOOT_ID\"") || contains(line.text, "\"__CURSOR\"");
    if (!entry && !trim(line.text).ends_with('}') && (from_journal || !hosts_.empty())) {
      contents_.add_problem(line.number, "this journal entry is cut off");
      return true;
    }
    if (!entry) return from_journal;
  } else {
    entry = parse_log_line(line.text);
  }
  if (entry->speaker == Speaker::unknown) {
    const auto message = find_kernel_message(entry->message);
    if (!message) {
      if (has_read_ && separates_outputs(line.text)) start_section(standing_);
      return false;
    }
    entry->message = *message;
  }
  has_read_ = true;
  // Fabric Manager's own log has its own starts, which are not the kernel's.
  Host* host = entry->speaker == Speaker::fabric_manager && entry->host.empty() ? &fabric_manager_
                                                                                : host_named(entry->host, line.number);
  if (host != nullptr) read_entry(*entry, line, *host);
  return true;
}

void LogReader::copy_to(Snapshot& node) const {
  for (const auto& [name, host] : hosts_) {
    append(node.boots, host.node.boots);
    for (const auto& [code, count] : host.node.codes_seen) node.codes_seen[code] += count;
  }
}

void LogReader::finish() {
  for (auto& [name, host] : hosts_) contents_.parts.push_back(std::move(host.node));
  fabric_manager_.node.origin = contents_.file;
  if (!fabric_manager_.node.boots.empty()) contents_.parts.push_back(std::exchange(fabric_manager_, {}).node);
  hosts_.clear();
  last_host_ = nullptr;
}

}  // namespace gpuward
