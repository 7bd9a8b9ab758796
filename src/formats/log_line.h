#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/timestamps.h"

namespace gpuward {

// A line of any supported log, split into what the logger added and what was said.
struct LogLine {
  enum class Speaker {
    unknown,  // nothing frames the line
    kernel,
    fabric_manager,  // in its own log file
    program,         // any other syslog tag
  };

  Speaker speaker = Speaker::unknown;
  bool is_syslog = false;  // in a format that can span reboots
  Decimal uptime;
  std::optional<WallStamp> wall;
  std::string_view host;
  std::string_view tag;  // "systemd[1]"
  std::string_view boot_id;
  std::string_view message;
  std::uint64_t repeats = 1;
};

// Reads /dev/kmsg records, dmesg in all its time formats, journalctl's text formats and syslog, with or without a
// prefix from pdsh or grep.
LogLine parse_log_line(std::string_view text);

// One line of `journalctl -o json`. The result points into `storage`. Nothing, if it is not a whole journal entry.
struct JournalStorage {
  std::string host;
  std::string tag;
  std::string boot_id;
  std::string message;
};
std::optional<LogLine> parse_journal_entry(std::string_view text, JournalStorage& storage);

}  // namespace gpuward
