#include "agent/log_watcher.h"

#include <sys/inotify.h>
#include <sys/stat.h>

#include <algorithm>

#include "base/text.h"
#include "rules/assessment.h"

namespace gpuward {

LogWatcher::LogWatcher(EventLoop& loop, const std::string& root, Handlers handlers)
    : loop_(loop),
      root_(root),
      handlers_(std::move(handlers)),
      kernel_(root),
      more_(loop, [this] { read_new(); }),
      settle_(loop, [this] { settle_reported_xids(); }) {}

void LogWatcher::take(LiveLog& log, std::string_view origin, std::string_view lines) {
  while (!lines.empty()) {
    const std::string_view line = take_line(lines);
    const LogReader::Progress before = log.progress();
    log.feed(origin, line);
    const bool matters_to_the_site = &log == &logged_ && handlers_.on_line(line);
    const LogReader::Progress& now = log.progress();
    constexpr std::size_t kLongestKept = 1024;
    const bool names_a_gpu = contains(line, "NVRM: GPU at PCI:") || contains(line, "NVRM: The NVIDIA GPU ");
    if (now.events != before.events || names_a_gpu || matters_to_the_site)
      handlers_.on_line_worth_keeping(line.substr(0, kLongestKept));
    if (now.lines == before.lines || !now.latest) continue;
    if (last_fault_at_.size() < kMostGpus && assess(*now.latest).handling.severity == Severity::critical)
      last_fault_at_[now.latest->device] = steady_seconds();
    handlers_.on_events(*now.latest);
  }
}

void LogWatcher::start(Seconds timeout) {
  const KernelLog::Sink sink = [this](std::string_view origin, std::string_view lines) {
    take(logged_, origin, lines);
  };
  gap_ = kernel_.read_start(deadline_in(timeout / 2), sink);
  follow();
  kernel_.read_new(deadline_in(timeout / 2), sink);
  more_.start(Seconds(0));
}

void LogWatcher::follow() {
  struct stat status {};
  if (kernel_.descriptor() < 0 || ::fstat(kernel_.descriptor(), &status) != 0) return;
  if (S_ISCHR(status.st_mode)) {
    watch_ = ReadWatch(loop_, kernel_.descriptor(), [this] { read_new(); });
    return;
  }
  // Under --root it can be a file or a pipe that something else writes to, and neither can be waited on for more.
  notifier_ = Fd(::inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (::inotify_add_watch(notifier_.get(), (root_ + "/dev/kmsg").c_str(), IN_MODIFY) < 0) {
    notifier_ = {};
    return;
  }
  watch_ = ReadWatch(loop_, notifier_.get(), [this] {
    std::array<char, 4096> events{};
    static_cast<void>(read_some(notifier_.get(), events));
    read_new();
  });
}

// In a storm there is always more, so it is read in slices, between which the loop does its other work.
void LogWatcher::read_new() {
  const Deadline slice = deadline_in(Seconds(0.005));
  kernel_.read_new(slice, [this](std::string_view origin, std::string_view lines) { take(logged_, origin, lines); });
  more_.start_by(time_left(slice) == Seconds(0) ? Seconds(0) : Seconds(5));
}

void LogWatcher::recall(const std::vector<std::string>& lines) {
  for (const std::string& line : lines) {
    recalled_.feed("history", line);
    handlers_.on_line(line);
  }
}

std::vector<std::optional<PciAddress>> LogWatcher::faults_since(double time) const {
  std::vector<std::optional<PciAddress>> devices;
  for (const auto& [device, at] : last_fault_at_) {
    if (at > time) devices.push_back(device);
  }
  return devices;
}

void LogWatcher::note_xid(const PciAddress& device, std::int64_t code, Decimal uptime) {
  constexpr std::size_t kMostUnsettled = 256;
  // Xid 154 says nothing without its text, and NVML's recovery action shows what it would have said.
  if (code == 154 || unsettled_.size() >= kMostUnsettled) return;
  unsettled_.push_back({device, code, uptime.value_or(0)});
  settle_.start_by(kernel_.descriptor() < 0 ? Seconds(0) : Seconds(1));
}

void LogWatcher::settle_reported_xids() {
  read_new();
  Snapshot log;
  logged_.add_to(log);
  for (const auto& [device, code, uptime] : std::exchange(unsettled_, {})) {
    const auto is_it = [&, &device = device, code = code](const Event& event) {
      const Signature& logged = event.signature;
      return logged.kind == EventKind::xid && logged.code == code && logged.device && logged.device->same_slot(device);
    };
    // A log that has shown this Xid on this GPU once is not withholding it.
    if (std::ranges::any_of(log.boots,
                            [&](const BootLog& boot) { return std::ranges::any_of(boot.log.events(), is_it); }))
      continue;
    // An NVLink Xid drains only on the evidence of its text, or of the driver's recovery action.
    take(reported_, "NVML",
         fmt::format("[{:.6f}] NVRM: Xid (PCI:{}): {}, an NVML event with no text{}", uptime, device.text(), code,
                     code == 74 || (code >= 144 && code <= 150) ? ", taken as non-fatal" : ""));
  }
}

void LogWatcher::add_to(Snapshot& node) const {
  logged_.add_to(node);
  if (reported_.progress().lines > 0) reported_.add_to(node);
  if (recalled_.progress().lines > 0) {
    Snapshot earlier;
    recalled_.add_to(earlier);
    node.boots.insert(node.boots.end(), earlier.boots.begin(), earlier.boots.end());
    node.codes_seen.merge(earlier.codes_seen);
  }
  if (gap_) node.unchecked.push_back({"kernel-log", *gap_});
  if (kernel_.was_overtaken())
    node.unchecked.push_back({"kernel-log", "the kernel overwrote some lines before they could be read"});
}

}  // namespace gpuward
