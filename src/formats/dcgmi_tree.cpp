#include "formats/dcgmi_tree.h"

#include <algorithm>

#include "base/text.h"
#include "formats/dcgmi_report.h"
#include "formats/document.h"

namespace gpuward {
namespace {

constexpr std::string_view kOverall = "Overall Health";

// Under the overall state come kinds of device, their ids, and for each the watches that have something to say.
class HealthTree {
 public:
  HealthTree(Contents& contents, std::size_t line) : builder_(contents, "dcgmi health", line) {}

  void read(const DcgmiEntry& entry) {
    std::string_view value = entry.value;
    std::string_view label = entry.label;
    // The oldest layout has the label and the state in one cell.
    if (const auto state = after(label.starts_with(kOverall) ? label : value, "Overall Health:")) {
      label = kOverall;
      value = trim(*state);
    }
    if (label.empty()) {
      builder_.extend_message(" ");
      return builder_.extend_message(value);
    }
    const auto status = take_dcgm_status(value);
    if (!status) {
      if (label != "Errors") kind_ = label;
    } else if (label == kOverall) {
      overall_ = status;
      overall_line_ = entry.line;
    } else if (const Number id = parse_integer(label.substr(label.rfind(' ') + 1))) {
      gpu_ = kind_ == "GPU" || label.starts_with("GPU ") ? id : std::nullopt;
      builder_.add(entry.line, kOverall, *status, gpu_);
    } else {
      // A device's own state says no more than its watches do.
      auto& results = builder_.report().results;
      if (!results.empty() && results.back().test == kOverall && results.back().message.empty()) results.pop_back();
      builder_.add(entry.line, label, *status, gpu_,
                   value.substr(std::min(value.find_first_not_of(" :-"), value.size())));
    }
  }

  void finish(bool is_whole, std::size_t line) {
    const auto is_as_bad = [&](const DcgmResult& result) { return result.status >= overall_; };
    if (overall_ && std::ranges::none_of(builder_.report().results, is_as_bad))
      builder_.add(overall_line_, kOverall, *overall_, std::nullopt);
    builder_.finish(is_whole && overall_, line);
  }

 private:
  DcgmiReportBuilder builder_;
  std::string kind_;
  Number gpu_;
  std::optional<DcgmStatus> overall_;
  std::size_t overall_line_ = 0;
};

void read_link_counters(std::span<const DcgmiEntry> entries, bool is_whole, Contents& contents) {
  constexpr std::int64_t kMostLinks = 64;
  constexpr std::int64_t kLargestCount = 1'000'000'000'000'000;  // DCGM's marks for "no value" are above it
  Gpu gpu{.source = contents.place(entries.front().line)};
  Number link;
  for (const DcgmiEntry& entry : entries) {
    std::string_view label = entry.label;
    if (take(label, "GPU ")) gpu.index = parse_integer(label);
    if (take(label, "Link ")) link = parse_integer(label);
    Number NvLink::*const counter = label.starts_with("CRC ")   ? &NvLink::crc_errors
                                    : label == "Replay Error"   ? &NvLink::replays
                                    : label == "Recovery Error" ? &NvLink::recoveries
                                                                : nullptr;
    const Number count = parse_integer(entry.value);
    if (counter == nullptr || !link || *link < 0 || *link >= kMostLinks || !count || *count < 0 ||
        *count > kLargestCount)
      continue;
    Number& total = gpu.nvlink(*link).*counter;
    total = std::min(total.value_or(0) + *count, kLargestCount);
  }
  const std::size_t line = entries.back().line;
  if (!is_whole) contents.add_problem(line, "this dcgmi nvlink report is cut off");
  if (gpu.nvlinks.empty())
    return contents.add_problem(line, "this dcgmi nvlink report has no CRC, replay or recovery counts");
  contents.add_listing({.gpus = {std::move(gpu)}});
}

class TreeTable final : public Document {
 public:
  explicit TreeTable(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    constexpr std::size_t kLongestCell = 512;
    const std::string_view text = trim(line.text);
    if (text.empty() || text.starts_with("+=")) return true;
    if (is_plain_rule(text)) {
      at_rule_ = true;
      return true;
    }
    auto row = split_dcgmi_row(text);
    if (!row) return false;
    // Old versions put a rule between devices, so only what follows a rule shows whether it was the last.
    const bool is_title = row->label == kDcgmiHealthTitle || row->label == kDcgmiNvlinkTitle;
    if (!entries_.empty() && (is_title || (at_rule_ && !row->label.starts_with("GPU ID:") && entries_.size() > 1)))
      return false;
    at_rule_ = false;
    gpuward::take(row->label, "-> ");
    if (entries_.empty() && !is_title) entries_.push_back({std::string(kDcgmiHealthTitle), "", line.number});
    if (entries_.size() < kMostDcgmiEntries) {
      entries_.push_back({std::string(row->label.substr(0, kLongestCell)),
                          std::string(trim(row->value).substr(0, kLongestCell)), line.number});
    }
    return true;
  }

  void finish() override { read_dcgmi_tree(entries_, at_rule_ && entries_.size() < kMostDcgmiEntries, contents_); }

 private:
  Contents& contents_;
  std::vector<DcgmiEntry> entries_;
  bool at_rule_ = false;
};

}  // namespace

bool read_dcgmi_tree(std::span<const DcgmiEntry> entries, bool is_whole, Contents& contents) {
  if (entries.empty()) return false;
  if (entries.front().label == kDcgmiNvlinkTitle) {
    read_link_counters(entries, is_whole, contents);
    return true;
  }
  if (entries.front().label != kDcgmiHealthTitle) return false;
  HealthTree tree(contents, entries.front().line);
  for (const DcgmiEntry& entry : entries.subspan(1)) tree.read(entry);
  tree.finish(is_whole, entries.back().line);
  return true;
}

std::unique_ptr<Document> open_dcgmi_tree(std::string_view line, Contents& contents) {
  const auto row = split_dcgmi_row(line);
  if (!row) return nullptr;
  std::string_view value = trim(row->value);
  const bool opens = row->label == kDcgmiHealthTitle || row->label == kDcgmiNvlinkTitle ||
                     (row->label == kOverall && take_dcgm_status(value) && value.empty());
  return opens ? std::make_unique<TreeTable>(contents) : nullptr;
}

}  // namespace gpuward
