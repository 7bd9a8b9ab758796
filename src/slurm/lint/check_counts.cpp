// A node's Gres= against its records.

#include <algorithm>
#include <set>

#include "base/text.h"
#include "slurm/lint/checks.h"

namespace gpuward::slurm_conf {
namespace {

using Records = std::vector<const GresRecord*>;

// The Gres= items that would fit the records.
std::vector<GresItem> offer_of(const Records& records, std::string_view name) {
  std::vector<GresItem> items;
  for (const GresRecord* record : records) {
    if (name != "gpu" || !record->files.empty()) items.push_back({std::string(name), record->type, record->count});
  }
  return items_named(items, name);
}

// Only among the devices that are used: slurmd drops the surplus first.
void check_duplicates(const Match& match, LintLog& log) {
  std::set<std::string> files;
  for (const auto& [record, count] : match.used) {
    const std::size_t used =
        record->is_shared() ? record->files.size() : std::min<std::size_t>(count, record->files.size());
    for (std::size_t i = 0; i < used && !record->is_one_device; ++i) {
      if (files.insert(record->files[i]).second) continue;
      log.broken("slurm-gres-device", *record->line,
                 fmt::format("{} is named twice, so slurmd exits", record->files[i]),
                 "Give each device one record. " + std::string(kRegenerate));
    }
  }
}

void check_types(const NodeView& node, const std::vector<GresItem>& promised, const Match& match, LintLog& log) {
  Records used;
  for (const auto& [record, count] : match.used) {
    used.push_back(record);
    const auto same = std::ranges::find_if(
        promised, [type = record->type](const GresItem& item) { return same_word(item.type, type); });
    if (same == promised.end() || same->type == record->type || node.detects()) continue;
    log.broken(
        "slurm-gres-type", *record->line,
        fmt::format("Type={} differs in case from {} in slurm.conf, so job steps get no GPU", record->type, same->type),
        write_line(record->line->with("Type", same->type)));
  }
  if (used.empty() || !promised.front().type.empty() || used.front()->type.empty() || !match.unmet.empty()) return;
  std::vector<GresItem> typed;
  for (const auto& [record, count] : match.used) typed.push_back({"gpu", record->type, count});
  log.warn(
      "slurm-gres-type", node.gres_line(),
      fmt::format("Gres={} has no type, so jobs run, but Slurm drops the type in gres.conf and refuses --gres=gpu:{}:1",
                  spell(promised), used.front()->type),
      write_in("slurm.conf", node.promising("gpu", items_named(typed, "gpu"))));
}

void report_shortfall(const NodeView& node, const std::vector<GresItem>& promised, const Records& records,
                      LintLog& log) {
  const ConfFile& file = node.cluster.conf.gres;
  const std::vector<GresItem> offer = offer_of(records, "gpu");
  if (!offer.empty()) {
    return log.broken("slurm-gres-count", node.gres_line(),
                      fmt::format("slurm.conf promises {} and gres.conf has {}, so Slurm marks the node invalid",
                                  spell(promised), spell(offer)),
                      "Correct gres.conf, or in slurm.conf write:\n" + node.promising("gpu", offer));
  }
  const std::string files =
      total_of(promised) == 1 ? "/dev/nvidia0" : fmt::format("/dev/nvidia[0-{}]", total_of(promised) - 1);
  std::string fix(kRegenerate);
  if (promised.size() == 1)
    fix += fmt::format(" If all its GPUs are for jobs, this will do:\nName=gpu{}{} File={}",
                       promised[0].type.empty() ? "" : " Type=", promised[0].type, files);
  if (!records.empty()) {
    log.broken("slurm-gres-count", *records.front()->line,
               "A gpu record without File counts as none, so Slurm marks the node invalid", fix);
  } else if (file.exists || node.is_singled_out) {
    log.broken("slurm-gres-count", node.gres_line(),
               fmt::format("slurm.conf promises {} and gres.conf has no GPU for the node, so Slurm marks it invalid",
                           spell(promised)),
               fix);
  } else {
    log.warn("slurm-gres-count", whole_file(file),
             "There is no gres.conf. A GPU node that has none of its own is marked invalid", fix);
  }
}

void report_surplus(const NodeView& node, const std::vector<GresItem>& promised, const Records& records,
                    const Match& match, LintLog& log) {
  const std::string& name = records.front()->name;
  const std::vector<GresItem> offer = offer_of(records, name);
  // Slurm's own warning lets an untyped record stand for any type.
  if (match.unused.empty() || offer.empty() || (records.front()->type.empty() && total_of(offer) <= total_of(promised)))
    return;
  const bool has_none = promised.empty() && name == "gpu";
  log.add(has_none && node.is_singled_out ? Severity::critical : Severity::warning, "slurm-gres-unused",
          node.gres_line(),
          fmt::format("gres.conf has {} and slurm.conf promises {}, so {}", spell(offer),
                      promised.empty() ? "none" : spell(promised),
                      has_none ? "no job gets a GPU" : "Slurm ignores the rest"),
          "Take the rest out of gres.conf, or in slurm.conf write:\n" + node.promising(name, offer));
}

void check_gpus(const NodeView& node, const std::vector<GresItem>& promised, const Records& records, const Match& match,
                LintLog& log) {
  const bool is_fileless = !records.empty() && records.front()->files.empty();
  if (!node.detects() && !promised.empty() && (is_fileless || !match.unmet.empty()))
    return report_shortfall(node, promised, records, log);
  if (!records.empty()) report_surplus(node, promised, records, match, log);
  check_types(node, promised, match, log);
  check_topology(node, match, log);
  check_against_gpus(node, match, log);
}

// mps and shard divide the GPUs.
void check_shares(const NodeView& node, const std::vector<GresItem>& promised, const Match& match, LintLog& log) {
  const std::string& name = promised.front().name;
  if (items_named(node.promised, "gpu").empty())
    return log.broken("slurm-gres-count", node.gres_line(),
                      fmt::format("The node has {} and no gpu, so slurmd exits", name), "Add the GPUs to Gres=.");
  // slurmd makes up what is lacking with a record without File, and that must be the only one.
  const auto fileless =
      std::ranges::count_if(match.used, [](const Match::Share& share) { return share.record->files.empty(); });
  if (fileless + std::ssize(match.unmet) > 0 && match.used.size() + match.unmet.size() > 1) {
    const ConfLine& at = match.used.empty() ? node.gres_line() : *match.used.back().record->line;
    return log.broken(
        "slurm-gres-count", at,
        fmt::format("The {} records do not give the {} that slurm.conf promises, so slurmd exits", name,
                    spell(promised)),
        promised.size() == 1
            ? fmt::format("Make them add up, or write this one record:\nName={} Count={}", name, total_of(promised))
            : "Give a record with Type, File and Count for each type.");
  }
  if (node.detects()) return;
  std::set<std::string> gpu_files;
  for (const GresRecord* gpu : node.gres.named("gpu")) gpu_files.insert(gpu->files.begin(), gpu->files.end());
  for (const auto& [record, count] : match.used) {
    const auto stray =
        std::ranges::find_if(record->files, [&](const std::string& file) { return !gpu_files.contains(file); });
    if (stray != record->files.end()) {
      log.broken("slurm-gres-count", *record->line,
                 fmt::format("{} is in no gpu record, so its {} is discarded and the node is invalid", *stray, name),
                 "Name only the files of configured GPUs.");
    } else if (!record->files.empty() && !record->is_one_device && count == record->count &&
               count % std::ssize(record->files) != 0) {
      log.broken("slurm-gres-count", *record->line,
                 fmt::format("Count does not divide among the {}, so the node is short of {} and is invalid",
                             counted(std::ssize(record->files), "file"), name),
                 "Make it a multiple of their number, here and in slurm.conf.");
    }
  }
}

}  // namespace

void check_counts(const NodeView& node, LintLog& log) {
  const bool is_readable = std::ranges::all_of(node.promised, [](const GresItem& item) {
    return item.count && (item.name == "gpu" || !same_word(item.name, "gpu"));
  });
  if (node.cluster.gres_types.empty()) return;
  check_devices(node, log);
  if (!check_records(node, log) || !is_readable) return;
  for (const std::string& name : node.cluster.gres_types) {
    const std::vector<GresItem> promised = items_named(node.promised, name);
    const Records records = node.gres.named(name);
    if (promised.size() > 1 && std::ranges::any_of(promised, [](const GresItem& item) { return item.type.empty(); })) {
      log.broken("slurm-gres-record", node.gres_line(),
                 fmt::format("Some {} items in Gres= have a type and others do not, so slurmd exits", name),
                 "Give a type in all of them.");
      continue;
    }
    const Match match = match_records(promised, records);
    check_duplicates(match, log);
    if (name == "gpu") {
      check_gpus(node, promised, records, match, log);
      continue;
    }
    if (!promised.empty() && (name == "mps" || name == "shard")) check_shares(node, promised, match, log);
    if (!records.empty()) report_surplus(node, promised, records, match, log);
  }
}

}  // namespace gpuward::slurm_conf
