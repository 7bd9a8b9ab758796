#include "sources/kernel_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/child.h"
#include "base/host_program.h"
#include "base/text.h"
#include "formats/log_line.h"

namespace gpuward {
namespace {

constexpr std::string_view kRing = "/dev/kmsg";

// "6,339,5140900,-;text" has sequence number 339.
Number sequence_of(std::string_view record) {
  return take_unsigned(record) && take(record, ",") ? take_unsigned(record) : std::nullopt;
}

}  // namespace

KernelLog::KernelLog(std::string root)
    : root_(std::move(root)), ring_(open_to_read(root_ + std::string(kRing), O_NONBLOCK)) {}

// The device gives one record for each read. A copy of it under --root is an ordinary file, and may end mid-line.
std::optional<std::string_view> KernelLog::next_lines() {
  constexpr std::size_t kLongestRecord = 16 << 10;
  constexpr std::size_t kLongestLine = 1 << 20;
  buffer_.erase(0, std::exchange(delivered_, 0));
  std::array<char, kLongestRecord> record;  // NOLINT(*-member-init): filled by read()
  while (ring_) {
    const ssize_t count = ::read(ring_->get(), record.data(), record.size());
    was_overtaken_ = was_overtaken_ || (count < 0 && errno == EPIPE);
    if (count < 0 && (errno == EPIPE || errno == EINTR))
      continue;  // EPIPE: overtaken, and moved on to the oldest record
    if (count <= 0) break;
    buffer_.append(record.data(), count);
    delivered_ = buffer_.size() > kLongestLine ? buffer_.size() : buffer_.rfind('\n') + 1;
    if (delivered_ > 0) return std::string_view(buffer_).substr(0, delivered_);
  }
  return std::nullopt;
}

Result<void> KernelLog::read_journal(Decimal before_uptime, Deadline deadline, const Sink& sink) {
  std::vector<std::string> command{"journalctl", "--dmesg",    "--boot",
                                   "--quiet",    "--no-pager", "--output=short-monotonic"};
  if (!root_.empty() && !host_pid()) command.push_back("--root=" + root_);
  auto child = Child::spawn(on_host(command));
  if (!child) return fail(child.error());

  bool any = false;
  bool in_ring = false;
  std::string text;
  const ChildEnd end = child->collect(deadline, [&](std::string_view line) {
    const Decimal uptime = parse_log_line(line).uptime;
    any = any || uptime;
    if (uptime) in_ring = before_uptime && *uptime >= *before_uptime;
    if (!in_ring && any) sink("journal", text.assign(line).append("\n"));
  });
  was_read_ = was_read_ || any;
  if (!end.succeeded()) return fail("journalctl {}", end.describe());
  if (!any) return fail("the journal shows this user no kernel messages");
  return {};
}

std::optional<std::string> KernelLog::read_start(Deadline deadline, const Sink& sink) {
  const auto first = next_lines();
  was_read_ = ring_.has_value();
  std::optional<std::string> gap;
  if (!ring_) {
    if (const auto journal = read_journal(std::nullopt, deadline, sink); !journal) {
      const bool wants_root = contains(ring_.error().message, "ermi");
      gap = fmt::format("{}: {}, and {}{}", kRing, ring_.error().message, journal.error().message,
                        wants_root ? "; run as root" : "");
    }
  } else if (first && sequence_of(*first) > 0) {
    const Decimal oldest = parse_log_line(*first).uptime;
    if (const auto journal = read_journal(oldest, deadline, sink); !journal) {
      gap = fmt::format("{} no longer holds the first {} of this boot, and {}", kRing,
                        format_duration(Seconds(oldest.value_or(0))), journal.error().message);
    }
  }
  if (first) sink(kRing, *first);
  return gap;
}

void KernelLog::read_new(Deadline deadline, const Sink& sink) {
  // In a storm there is always another record.
  while (time_left(deadline) > Seconds(0)) {
    const auto lines = next_lines();
    if (!lines) return;
    sink(kRing, *lines);
  }
}

}  // namespace gpuward
