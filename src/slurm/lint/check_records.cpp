// The gres.conf records that apply to a node, before they are matched to its Gres=.

#include <algorithm>
#include <array>

#include "base/lists.h"
#include "base/text.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

// A bit for each flag that chooses the variables which a job gets.
constexpr auto kEnvironmentFlags =
    std::to_array<std::string_view>({"no_gpu_env", "nvidia_gpu_env", "amd_gpu_env", "intel_gpu_env", "opencl_env"});

unsigned environment_flags(const GresRecord& record) {
  const std::string flags = to_lower(record.line->value("Flags").value_or(""));
  unsigned bits = 0;
  for (std::size_t i = 0; i < kEnvironmentFlags.size(); ++i)
    bits |= contains(flags, kEnvironmentFlags.at(i)) ? 1U << i : 0;
  return bits;
}

void check_record(const GresRecord& record, LintLog& log) {
  const ConfLine& line = *record.line;
  const auto refuse = [&](std::string_view why, std::string fix) {
    log.broken("slurm-gres-record", line, fmt::format("{}, so slurmd exits", why), std::move(fix));
  };
  const Text count = line.value("Count");
  if (!record.bad_files.empty()) {
    refuse(replace_all(record.bad_files, "no host list", "no list of files"), "Write it as in File=/dev/nvidia[0-3].");
  } else if (record.is_one_device && (line.value("File") || line.value("Files"))) {
    refuse("The record has both File and MultipleFiles", "Keep MultipleFiles for a MIG instance, and File otherwise.");
  } else if (record.is_one_device && record.files.size() < 2) {
    refuse("MultipleFiles names only one file",
           write_line(replace_all(spell_line(line.settings), "MultipleFiles=", "File=")));
  } else if (count && !parse_count(*count)) {
    refuse(fmt::format("Count={} is no number", *count), write_line(line.with("Count", std::to_string(record.count))));
  } else if (count && parse_count(*count) != record.count) {
    refuse(fmt::format("Count={} stands beside {}", *count, counted(record.count, "device")),
           write_line(line.with("Count", "")));
  }
  if (const unsigned flags = environment_flags(record); (flags & 1U) != 0 && flags != 1)
    refuse("Flags has no_gpu_env beside another _env flag", "Keep one or the other.");
}

// slurmd wants the records of one name alike.
void check_family(const std::vector<const GresRecord*>& records, LintLog& log) {
  const GresRecord& first = *records.front();
  for (const GresRecord* record : std::span(records).subspan(1)) {
    const auto refuse = [&](std::string_view why, std::string fix) {
      log.broken("slurm-gres-record", *record->line, fmt::format("{}, so slurmd exits", why), std::move(fix));
    };
    if (record->files.empty() != first.files.empty()) {
      refuse(fmt::format("Some {} records have File and others do not", first.name), "Give it in all of them.");
    } else if (record->type.empty() != first.type.empty()) {
      refuse(fmt::format("Some {} records have Type and others do not", first.name),
             "Give it in all of them, or in none.");
    } else if (record->files.empty() && record->type.empty()) {
      refuse(fmt::format("There are two {} records with neither File nor Type", first.name),
             "Keep one, with the whole Count.");
    }
    const unsigned flags = environment_flags(*record);
    if (flags != 0 && flags != environment_flags(first))
      refuse(fmt::format("The _env Flags differ from those of the first {} record", first.name),
             "Give the same Flags in all of them.");
  }
}

void check_autodetect(const NodeView& node, LintLog& log) {
  for (const GresRecord& record : node.gres.records) {
    if (!record.line->opens_with("Name") || !record.line->value("AutoDetect")) continue;
    log.warn("slurm-gres-autodetect", *record.line, "Slurm ignores AutoDetect in a record without NodeName",
             write_line(fmt::format("AutoDetect={}\n{}", record.line->value("AutoDetect").value_or(""),
                                    record.line->with("AutoDetect", ""))));
  }
  const ConfLine* line = node.gres.autodetect;
  if (line == nullptr || node.detects() || node.gres.detector() == "off") return;
  if (lacks_nvml_plugin(node)) {
    log.warn("slurm-gres-autodetect", *line,
             "This Slurm was built without NVML (it has no gpu_nvml.so), so it detects no GPU",
             std::string(kRegenerate));
  } else {
    log.warn("slurm-gres-autodetect", *line,
             fmt::format("Slurm {} does not know AutoDetect={}, and detects nothing",
                         release_name(node.cluster.release), line->value("AutoDetect").value_or("")),
             write_line(line->with("AutoDetect", "nvml")));
  }
}

}  // namespace

bool check_records(const NodeView& node, LintLog& log) {
  const std::size_t before = log.count(Severity::critical);
  check_autodetect(node, log);
  for (const GresRecord& record : node.gres.records) {
    check_record(record, log);
    if (holds(node.cluster.gres_types, record.name)) continue;
    const auto type = std::ranges::find_if(node.cluster.gres_types,
                                           [&](const std::string& each) { return same_word(each, record.name); });
    const bool is_promised = !items_named(node.promised, record.name).empty();
    if (type != node.cluster.gres_types.end()) {
      log.broken("slurm-gres-record", *record.line,
                 fmt::format("Name={} differs in case from GresTypes, so Slurm marks the node invalid", record.name),
                 write_line(record.line->with("Name", *type)));
    } else if (!is_promised) {
      log.warn("slurm-gres-types", *record.line,
               fmt::format("Slurm ignores the record, as {} is not in GresTypes", record.name),
               "Correct its Name, or add that to GresTypes and to the node's Gres=.");
    }
  }
  for (const std::string& name : node.cluster.gres_types) {
    if (const auto records = node.gres.named(name); !records.empty()) check_family(records, log);
  }
  return log.count(Severity::critical) == before;
}

}  // namespace gpuward::slurm_conf
