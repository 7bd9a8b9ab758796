// Where a batch job's output goes.

#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/files.h"
#include "base/lists.h"
#include "base/text.h"
#include "slurm/lint/batch_checks.h"

namespace gpuward::slurm_conf {
namespace {

// Not even root can create a file in these, whatever access(2) says.
constexpr auto kKernelFileSystems = std::to_array<std::int64_t>(
    {PROC_SUPER_MAGIC, SYSFS_MAGIC, DEVPTS_SUPER_MAGIC, CGROUP_SUPER_MAGIC, CGROUP2_SUPER_MAGIC});

// The errno with which this user could not write the file, or 0.
int write_error(const std::string& path) {
  if (::access(path.c_str(), F_OK) == 0) return ::access(path.c_str(), W_OK) == 0 ? 0 : errno;
  const std::string folder = beside(path, ".");
  struct statfs system {};
  if (::statfs(folder.c_str(), &system) == 0 && holds(kKernelFileSystems, system.f_type)) return EPERM;
  return ::access(folder.c_str(), W_OK | X_OK) == 0 ? 0 : errno;
}

void check_writable(const JobView& job, const Directive& directive, const std::string& path, LintLog& log) {
  const bool is_absolute = path.starts_with('/');
  const int error = write_error(path);
  if (error == 0 || (!is_absolute && write_error(beside(job.whole.file, path)) == 0)) return;
  // What is mounted read-only here may be writable on the compute nodes.
  const bool is_sure = is_absolute && (error == EACCES || error == EPERM);
  log.add(is_sure ? Severity::critical : Severity::warning, "batch-output", directive.at,
          fmt::format("You cannot write {}{} the job fails at once and leaves no output", path,
                      is_sure ? ", so" : " from here. If its node cannot either,"),
          "Choose a folder and a file that the job's user can write.");
}

bool has_pattern(std::string_view name, std::string_view letters) {
  while (const auto rest = after(name, "%")) {
    name = *rest;
    take_unsigned(name);
    if (name.empty()) break;
    if (contains(letters, name.substr(0, 1))) return true;
    name.remove_prefix(1);
  }
  return false;
}

void check_folder(const JobView& job, const Directive& directive, const std::string& path, LintLog& log) {
  const std::string folder = path.substr(0, path.rfind('/') + 1);
  // A relative path starts where sbatch is run, which is usually here or beside the script.
  const auto is_folder = [&](const std::string& name) {
    return is_directory(name) || (!name.starts_with('/') && is_directory(beside(job.whole.file, name)));
  };
  if (contains(path, "$") || path.starts_with('~')) {
    return log.add(contains(folder, "$") || path.starts_with('~')
                       ? (job.release < kCreatesOutputFolders ? Severity::critical : Severity::warning)
                       : Severity::warning,
                   "batch-output", directive.at,
                   fmt::format("sbatch expands neither $ nor ~, so it takes {} as it stands", path),
                   "Write the path out, with %u for the user, %x for the job's name and %j for its id.");
  }
  if (path.ends_with('/') || is_folder(path))
    return log.broken("batch-output", directive.at,
                      fmt::format("{} is a folder, so the job fails at once and leaves no output", path),
                      write_line(fmt::format("#SBATCH --{}={}{}%j.{}", directive.option, directive.value,
                                             path.ends_with('/') ? "" : "/", directive.option.substr(0, 3))));
  if (path.starts_with("/tmp/") && !folder.empty() && folder.size() == 5)
    log.warn("batch-output", directive.at, fmt::format("{} is on the compute node's own disk", path),
             "Choose a folder that the nodes share.");

  const bool is_per_job = has_pattern(folder, "jJAa");
  if (!is_per_job && contains(folder, "%"))
    return log.skip(folder, "the folder's name is known only when the job runs");
  if (folder.empty() || (!is_per_job && is_folder(folder))) return check_writable(job, directive, path, log);
  const std::string fix =
      is_per_job ? "Put the pattern in the file's name." : "Before sbatch, run:\nmkdir -p " + folder;
  if (job.release < kCreatesOutputFolders) {
    log.broken("batch-output", directive.at,
               fmt::format("The folder {} does not exist, so the job fails at once and leaves no output", folder), fix);
  } else if (!is_per_job) {
    log.warn("batch-output", directive.at,
             fmt::format("The folder {} does not exist. If Slurm cannot create it, the job fails and leaves no output",
                         folder),
             fix);
  }
}

}  // namespace

void check_output(const JobView& job, LintLog& log) {
  const Directive* chdir = job.find("chdir");
  const bool is_array = job.find("array") != nullptr;
  const auto full_path = [&](const std::string& name) {
    return chdir == nullptr || name.starts_with('/') || name.starts_with('~')
               ? name
               : fmt::format("{}{}{}", chdir->value, chdir->value.ends_with('/') ? "" : "/", name);
  };
  const auto describe = [&](const std::string& name) {
    if (name == "/dev/null" || same_word(name, "none")) return std::string("is discarded");
    const std::string path = full_path(name);
    return fmt::format("goes to {}{}", path, path.starts_with('/') ? "" : ", from the folder where sbatch is run");
  };

  const Directive* output = job.find("output");
  const Directive* error = job.find("error");
  for (const Directive* directive : {output, error}) {
    if (directive == nullptr || directive->value == "/dev/null" || same_word(directive->value, "none")) continue;
    check_folder(job, *directive, full_path(directive->value), log);
    if (is_array && !has_pattern(directive->value, "ajJ")) {
      log.warn("batch-output", directive->at, fmt::format("Every task of the array writes over {}", directive->value),
               "Put %A_%a in the file's name.");
    }
  }
  const std::string standard = output != nullptr ? output->value : is_array ? "slurm-%A_%a.out" : "slurm-%j.out";
  if (output == nullptr && chdir != nullptr) check_folder(job, *chdir, full_path(standard), log);
  log.note("batch-output",
           output != nullptr  ? output->at
           : error != nullptr ? error->at
                              : job.whole,
           fmt::format("stdout {}; stderr {}", describe(standard),
                       error != nullptr ? describe(error->value) : "goes with it"));
}

}  // namespace gpuward::slurm_conf
