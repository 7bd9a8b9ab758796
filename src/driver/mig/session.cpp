#include "driver/mig/session.h"

#include "base/shared_memory.h"
#include "base/text.h"

namespace gpuward::nvml {
namespace {

// The first character of each line from the child.
constexpr char kData = 'd';
constexpr char kFailure = 'f';
constexpr char kSuccess = 's';

}  // namespace

Result<void> MigSession::run(Seconds timeout, const Work& work, const LineSink& on_line) {
  const auto trace = share_with_children<CallTrace>();
  if (!trace) return fail(trace.error());
  auto child = Child::fork([&](const LineSink& send) {
    const auto done = Library::open(**trace).and_then([&](Library library) {
      const MigSession session(library);
      return session.must(kInit).and_then(
          [&] { return work(session, [&](std::string_view line) { send(kData + std::string(line)); }); });
    });
    send(done ? std::string(1, kSuccess) : kFailure + done.error().message);
  });
  if (!child) return fail(child.error());

  std::optional<Result<void>> said;
  const ChildEnd end = child->collect(deadline_in(timeout), [&](std::string_view line) {
    if (line.starts_with(kData) && on_line) on_line(line.substr(1));
    if (line.starts_with(kFailure)) said = fail("{}", line.substr(1));
    if (line.starts_with(kSuccess)) said = Result<void>();
  });
  if (said) return *said;
  const char* call = (*trace)->load() != nullptr ? (*trace)->load() : "start-up";
  if (end.how == ChildEnd::How::timed_out) return fail("{} had not returned after {}", call, format_duration(timeout));
  return fail("the process {} in {}", end.describe(), call);
}

Result<void> MigSession::check(const char* call, Status status) {
  if (status == Status::success) return {};
  return fail("{}: {}{}", call, describe(status), status == Status::no_permission ? "; it takes root" : "");
}

Result<Device> MigSession::open(const Gpu& gpu) const {
  constexpr unsigned kLongest = 96;
  Device device = nullptr;
  std::array<char, kLongest + 1> uuid{};
  const auto opened = must(kHandleByIndex, static_cast<unsigned>(gpu.index.value_or(0)), &device).and_then([&] {
    return must(kUuid, device, uuid.data(), kLongest);
  });
  if (!opened) return fail(opened.error());
  if (gpu.uuid != uuid.data()) return fail("the driver has numbered the GPUs anew");
  return device;
}

Result<std::vector<PartProfile>> MigSession::part_profiles(GpuInstance instance) const {
  std::vector<PartProfile> profiles;
  for (unsigned kind = 0; kind < kMostMigEntries; ++kind) {
    PartProfile profile{};
    const Status status = library_.call(kPartProfile, instance, kind, kSharedEngines, &profile);
    if (status == Status::not_supported || status == Status::invalid_argument) continue;
    if (const auto read = check(kPartProfile.name, status); !read) return fail(read.error());
    profiles.push_back(profile);
  }
  return profiles;
}

}  // namespace gpuward::nvml
