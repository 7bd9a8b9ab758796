#include "slurm/tools.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/child.h"
#include "base/environment.h"
#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::string_view kUsualFolders = "/usr/bin:/usr/sbin:/usr/local/bin:/usr/local/sbin:/opt/slurm/bin";
constexpr std::size_t kMostOutput = std::size_t{256} << 20;

struct KnownError {
  std::string_view words;
  bool may_pass;
  std::string_view advice;
};

constexpr std::string_view kIsItUp = "see whether slurmctld is up, with scontrol ping";
constexpr std::string_view kNeedsRights = "this takes root, SlurmUser or a Slurm administrator";
constexpr auto kKnownErrors = std::to_array<KnownError>({
    {"Unable to contact slurm controller", true, kIsItUp},
    {"Socket timed out", true, kIsItUp},
    {"Zero Bytes were transmitted", true, kIsItUp},
    {"standby mode", true, kIsItUp},
    {"Invalid user id", false, kNeedsRights},
    {"permission denied", false, kNeedsRights},
    {"authentication error", false, "see whether munged runs here, with the cluster's key"},
    {"Could not establish a configuration source", false, "set SLURM_CONF to the path of slurm.conf"},
});

struct Attempt {
  ChildEnd end;
  std::string output;
};

Result<Attempt> attempt(const std::vector<std::string>& command, const SlurmTools& tools) {
  SpawnOptions options{.environment = {{"SLURM_TIME_FORMAT", "%s"}}, .with_errors = true};
  if (!tools.conf_file.empty()) options.environment.emplace_back("SLURM_CONF", tools.conf_file);
  auto child = Child::spawn(command, {}, options);
  if (!child) return fail(child.error());
  Attempt done;
  done.end = child->collect(deadline_in(tools.timeout), [&](std::string_view line) {
    if (done.output.size() <= kMostOutput) done.output.append(line).push_back('\n');
  });
  if (done.output.size() > kMostOutput) return fail("{} printed more than {} MiB", command.front(), kMostOutput >> 20);
  return done;
}

std::string last_line(std::string_view output) {
  output = trim(output);
  return printable(output.substr(output.rfind('\n') + 1).substr(0, 300));
}

}  // namespace

std::optional<std::string> SlurmTools::find(std::string_view program) const {
  const std::string folders =
      folder.empty() ? fmt::format("{}:{}", environment_variable("PATH").value_or(""), kUsualFolders) : folder;
  for (const std::string_view candidate : split(folders, ':')) {
    std::string file = fmt::format("{}/{}", candidate, program);
    if (file.starts_with('/') && !candidate.empty() && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

Result<std::string> SlurmTools::run(std::vector<std::string> command) const {
  const std::string name = command.front();
  const auto program = find(name);
  if (!program) return fail("{} is not installed{}", name, folder.empty() ? "" : " in " + folder);
  command.front() = *program;

  for (int number = 1;; ++number) {
    auto done = attempt(command, *this);
    if (!done) return fail(done.error());
    if (done->end.succeeded()) return std::move(done->output);

    const bool timed_out = done->end.how == ChildEnd::How::timed_out;
    const auto* known =
        std::ranges::find_if(kKnownErrors, [&](const auto& e) { return contains(done->output, e.words); });
    const bool is_known = known != kKnownErrors.end();
    if (number < attempts && (timed_out || (is_known && known->may_pass))) {
      std::this_thread::sleep_for(Seconds(0.5 * number));
      continue;
    }
    const std::string tries = number > 1 ? fmt::format(" ({} attempts)", number) : "";
    if (timed_out) return fail("{} gave no answer in {}{}; {}", name, format_duration(timeout), tries, kIsItUp);
    const std::string said = done->output.empty() ? done->end.describe() : last_line(done->output);
    return fail("{} failed{}: {}{}{}", name, tries, said, is_known ? "; " : "", is_known ? known->advice : "");
  }
}

}  // namespace gpuward
