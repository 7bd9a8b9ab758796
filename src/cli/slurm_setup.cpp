#include <sys/stat.h>

#include <filesystem>
#include <memory>

#include "base/files.h"
#include "cli/console.h"
#include "cli/settings.h"
#include "slurm/setup.h"

namespace gpuward {
namespace {

struct SetupOptions {
  std::string folder = "/etc/slurm";
  bool write = false;
};

std::string absolute(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path, ignored), ignored);
}

Result<void> write_script(const SlurmSetup::Script& script) {
  return replace_file(
             script.path,
             [&](int fd) { return ::fchmod(fd, 0755) == 0 ? write_all(fd, script.text) : fail("{}", errno_text()); })
      .map_error([&](const Error& error) { return Error{fmt::format("{}: {}", script.path, error.message)}; });
}

int run_setup(const SetupOptions& options, const CommonOptions& common) {
  if (const auto config = load_config(common); !config) return usage_error(config.error().message);
  std::vector<std::string> passed_on;
  for (const auto& [name, path] : {std::pair("--config", common.config), std::pair("--state-dir", common.state_dir),
                                   std::pair("--root", common.root)}) {
    if (!path.empty()) passed_on.insert(passed_on.end(), {name, absolute(path)});
  }
  const SlurmSetup setup = plan_setup(absolute(options.folder), absolute("/proc/self/exe"), passed_on);
  const bool writes = options.write && !common.dry_run;
  for (const SlurmSetup::Script& script : setup.scripts) {
    if (const auto written = writes ? write_script(script) : Result<void>(); !written)
      return print_failure(written.error());
  }
  return print_result(common.json ? render_setup_json(setup, writes) : render_setup_text(setup, writes), 0);
}

}  // namespace

Command slurm_setup_command() {
  const auto options = std::make_shared<SetupOptions>();
  return {.name = "setup",
          .summary = "Print the lines to add to slurm.conf, and the scripts that they name",
          .examples = "  gpuward slurm setup\n  sudo gpuward slurm setup --write",
          .options = {{"--dir", &options->folder, "Where the scripts go (default /etc/slurm)", "DIR"},
                      {"--write", &options->write, "Write the scripts; slurm.conf is never changed"}},
          .run = [options](const CommonOptions& common) { return run_setup(*options, common); },
          .changes_things = true};
}

}  // namespace gpuward
