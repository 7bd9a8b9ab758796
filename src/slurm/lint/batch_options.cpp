// What sbatch refuses in a script's options, whatever the cluster.

#include <array>
#include <utility>

#include "base/text.h"
#include "slurm/lint/batch_checks.h"

namespace gpuward::slurm_conf {
namespace {

bool is_count(std::string_view value, Release /*release*/) {
  return parse_option_count(value).has_value();
}

bool is_positive(std::string_view value, Release /*release*/) {
  return parse_option_count(value) > 0;
}

bool is_size(std::string_view value, Release /*release*/) {
  return parse_option_mib(value).has_value();
}

bool is_node_count(std::string_view value, Release release) {
  const bool is_list = value.find_first_of(",:") != std::string_view::npos;
  if (value.find_first_not_of("0123456789kKmM+-,: ") != std::string_view::npos) return false;
  if (is_list) return release >= kListsNodeCounts;
  const auto [least, most] = parse_node_range(value);
  return !(most > 0 && most < least);
}

struct ValueForm {
  std::string_view options;
  bool (*accepts)(std::string_view value, Release release);
  std::string_view advice;
};

constexpr auto kForms = std::to_array<ValueForm>({
    {"ntasks cpus-per-task", is_positive, "Write a whole number above 0."},
    {"cpus-per-gpu mincpus ntasks-per-core ntasks-per-gpu ntasks-per-node ntasks-per-socket tasks-per-node", is_count,
     "Write a whole number."},
    {"mem mem-per-cpu mem-per-gpu tmp", is_size, "Write a whole number with K, M, G or T, such as 1536M."},
    {"nodes", is_node_count, "Write a number, or a rising range such as 2-4."},
});

// An option, and those that cannot stand beside it.
constexpr auto kRivals = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"mem", "mem-per-cpu mem-per-gpu"},
    {"mem-per-cpu", "mem-per-gpu"},
    {"cpus-per-gpu", "cpus-per-task"},
    {"ntasks-per-gpu", "gpus-per-task gpus-per-socket ntasks-per-node tres-per-task"},
});

void check_value(const JobView& job, const ValueForm& form, std::string_view option, LintLog& log) {
  const Directive* directive = job.find(option);
  if (directive == nullptr || form.accepts(directive->value, job.release)) return;
  log.broken("batch-syntax", directive->at, fmt::format("sbatch refuses '{}' for --{}", directive->value, option),
             fmt::format("{}{}", form.advice,
                         contains(directive->value, "$") ? " Variables are not expanded in #SBATCH lines." : ""));
}

}  // namespace

void check_options(const JobView& job, LintLog& log) {
  for (const ValueForm& form : kForms) {
    for (const std::string_view option : split_words(form.options)) check_value(job, form, option, log);
  }
  for (const auto& [option, rivals] : kRivals) {
    for (const std::string_view rival : split_words(rivals)) {
      if (const Directive* second = job.find(rival); second != nullptr && job.find(option) != nullptr)
        log.broken("batch-syntax", second->at, fmt::format("sbatch refuses --{} beside --{}", rival, option),
                   "Keep one of them.");
    }
  }
}

}  // namespace gpuward::slurm_conf
