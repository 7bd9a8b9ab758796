#include "slurm/conf/gres_records.h"

#include <algorithm>
#include <array>

#include "base/host_list.h"
#include "base/text.h"

namespace gpuward::slurm_conf {

std::string_view GresRecord::file_key() const {
  if (is_one_device) return "MultipleFiles";
  return line->value("Files") && !line->value("File") ? "Files" : "File";
}

std::optional<GresRecord> parse_record(const ConfLine& line) {
  const Text name = line.value("Name");
  if (!name) return std::nullopt;
  GresRecord record{.line = &line,
                    .name = *name,
                    .type = line.value("Type").value_or(""),
                    .is_one_device = line.value("MultipleFiles").has_value()};
  auto files = expand_host_list(line.value(record.file_key()).value_or(""), kMostDevices);
  if (files) {
    record.files = std::move(*files);
  } else {
    record.bad_files = files.error().message;
  }
  if (!record.files.empty() && !record.is_one_device) record.count = std::ssize(record.files);
  if (record.files.empty() || record.is_shared())
    record.count = parse_count(line.value("Count").value_or("")).value_or(record.count);
  return record;
}

std::string_view detector_in(std::string_view value) {
  // Slurm looks for each as a part of the value, in this order.
  constexpr auto kDetectors = std::to_array<std::string_view>({"full", "nvml", "rsmi", "oneapi", "nrt", "nvidia"});
  const std::string lower = to_lower(value);
  for (const std::string_view detector : kDetectors) {
    if (contains(lower, detector)) return detector;
  }
  return lower == "off" ? "off" : "";
}

std::string_view NodeGres::detector() const {
  return autodetect != nullptr ? detector_in(autodetect->value("AutoDetect").value_or("")) : "";
}

std::vector<const GresRecord*> NodeGres::named(std::string_view name) const {
  std::vector<const GresRecord*> found;
  for (const GresRecord& record : records) {
    if (same_word(record.name, name)) found.push_back(&record);
  }
  return found;
}

NodeGres gres_from(const std::vector<const ConfLine*>& lines) {
  NodeGres gres;
  for (const bool for_this_node : {false, true}) {
    for (const ConfLine* line : lines) {
      if (line->opens_with("NodeName") != for_this_node) continue;
      if (line->opens_with("AutoDetect") || (for_this_node && line->value("AutoDetect"))) gres.autodetect = line;
      if (auto record = parse_record(*line)) gres.records.push_back(std::move(*record));
    }
  }
  return gres;
}

Match match_records(const std::vector<GresItem>& promised, std::vector<const GresRecord*> records) {
  Match match;
  for (const GresItem& item : promised) {
    std::int64_t wanted = item.count.value_or(0);
    for (const GresRecord*& record : records) {
      if (wanted == 0) break;
      if (record == nullptr || !(item.type.empty() || same_word(item.type, record->type))) continue;
      const std::int64_t taken = std::min(wanted, record->count);
      match.used.push_back({record, taken});
      if (taken < record->count) match.unused.push_back({record, record->count - taken});
      wanted -= taken;
      record = nullptr;
    }
    if (wanted > 0) match.unmet.push_back({item.name, item.type, wanted});
  }
  for (const GresRecord* record : records) {
    if (record != nullptr && record->count > 0) match.unused.push_back({record, record->count});
  }
  return match;
}

Number self_in_links(std::string_view links) {
  constexpr std::int64_t kMostLinks = 1024;
  Number self;
  std::int64_t position = 0;
  for (const std::string_view entry : split(links, ',')) {
    if (entry.empty()) continue;
    const Number count = parse_integer(entry);
    if (count < -2 || count > kMostLinks || (count == -1 && self)) return std::nullopt;
    if (count == -1) self = position;
    ++position;
  }
  return self;
}

}  // namespace gpuward::slurm_conf
