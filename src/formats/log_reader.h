#pragma once

#include <map>
#include <string>

#include "formats/contents.h"
#include "formats/kernel_messages.h"
#include "formats/log_line.h"

namespace gpuward {

// Sorts the lines of a log by host and boot, and folds them into events. Memory does not grow with the number of lines.
class LogReader {
 public:
  explicit LogReader(Contents& contents) : contents_(contents) {}

  // False for a line that shows no sign of being from a log.
  bool read(const Line& line);

  // The lines from here on are another log, such as the next one in a bug report.
  void start_section(BootLog::Standing standing);

  // Adds a part for each host to the contents.
  void finish();

  // For a log that goes on: adds the boots and counts so far, of whichever host, to `node`.
  void copy_to(Snapshot& node) const;

  struct Progress {
    std::uint64_t lines = 0;   // that reported an event
    std::uint64_t events = 0;  // that were new
    std::optional<Signature> latest;
  };
  [[nodiscard]] const Progress& progress() const { return progress_; }

 private:
  struct Host {
    Snapshot node;
    KernelMessages messages;
    std::size_t open_boot = 0;
    std::size_t section = 0;
    std::size_t boot_marks = 0;
    Moment previous;
    bool descending = false;
    int years_passed = 0;
  };

  bool read_boot_mark(std::string_view text);
  Host* host_named(std::string_view name, std::size_t line);
  static Moment moment_of(const LogLine& entry, std::size_t line, Host& host);
  BootLog& boot_of(const LogLine& entry, const Moment& at, Host& host);
  void read_entry(const LogLine& entry, const Line& line, Host& host);

  Contents& contents_;
  std::map<std::string, Host, std::less<>> hosts_;
  std::pair<const std::string, Host>* last_host_ = nullptr;
  Host fabric_manager_;
  JournalStorage journal_;
  BootLog::Standing standing_ = BootLog::Standing::unknown;
  std::size_t section_ = 0;
  std::size_t boot_marks_ = 0;  // journalctl's "-- Boot ... --" lines so far
  Progress progress_;
  bool has_read_ = false;
  bool reported_overflow_ = false;
};

}  // namespace gpuward
