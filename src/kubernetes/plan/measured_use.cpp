#include "kubernetes/plan/measured_use.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/lists.h"
#include "base/text.h"
#include "formats/json_walk.h"
#include "sources/peer_files.h"
#include "sources/saved_files.h"
#include "sources/text_decoding.h"

namespace gpuward::k8s::setup {
namespace {

constexpr std::size_t kLargestFileMib = 256;
constexpr double kIdleMemoryMib = 128;  // less than any CUDA context takes

class JobsReader {
 public:
  Result<void> take_item(const JsonItem& item) {
    std::string_view field = item.path;
    take(field, ".");
    const auto* text = std::get_if<std::string_view>(&item.value);
    const bool ends = std::holds_alternative<JsonItem::End>(item.value);
    if (field == "source.node" && text != nullptr) node_ = *text;
    if (field.empty() && ends) end_document();
    if (ends && (field == "jobs[]" || field == "job")) pending_.push_back(std::exchange(job_, {}));
    if (!take(field, "jobs[].") && !take(field, "job.")) return {};
    if (field == "id" && text != nullptr) job_.name = *text;
    if (field == "node" && text != nullptr) job_.node = *text;
    const bool is_memory = field == "peak_memory_mib";
    if ((!is_memory && field != "utilization_percent") || std::holds_alternative<std::nullptr_t>(item.value)) return {};
    const auto* number = std::get_if<double>(&item.value);
    if (number == nullptr || *number < 0 || *number > (is_memory ? 1e9 : 100.5))
      return fail("line {}: {} is not a figure that a GPU could give", item.line, field);
    (is_memory ? job_.peak_memory_mib : job_.utilization) = is_memory ? *number : *number / 100;
    return {};
  }

  std::vector<MeasuredUse> uses;

 private:
  void end_document() {
    for (MeasuredUse& use : pending_) {
      if (use.node.empty()) use.node = node_;
      if (use.peak_memory_mib || use.utilization) uses.push_back(std::move(use));
    }
    pending_.clear();
    node_.clear();
  }

  MeasuredUse job_;
  std::vector<MeasuredUse> pending_;
  std::string node_;
};

// Scrapes of one GPU may be spread over many files.
class Collector {
 public:
  Result<void> add(std::string_view text, const std::string& name) {
    if (contains(text, "\"schema\"") && (contains(text, "\"jobs\"") || contains(text, "\"job\""))) {
      JobsReader reader;
      const auto walked = walk_json(text, [&](const JsonItem& item) { return reader.take_item(item); });
      if (!walked) return fail("{}: {}", name, walked.error().message);
      append(jobs_, std::move(reader.uses));
      return {};
    }
    MemorySource source(text);
    const PeerInput input = read_peer_stream(source, name);
    if (!input.unreadable.empty()) return fail("{}: {}", input.unreadable.front().what, input.unreadable.front().why);
    for (const PeerGpu& gpu : input.gpus) {
      for (const Stint& stint : gpu.stints) add(gpu, stint);
    }
    return {};
  }

  Result<std::vector<MeasuredUse>> finish() && {
    for (auto& [key, series] : series_) {
      if (series.loads > 0) series.use.utilization = series.load_sum / static_cast<double>(series.loads);
      series.use.is_one_look = series.looks == 1;
      if (series.use.peak_memory_mib >= kIdleMemoryMib || series.use.utilization > 0)
        jobs_.push_back(std::move(series.use));
    }
    if (jobs_.empty())
      return fail(
          "the measurements show no use of any GPU; save gpuward jobs --json, or scrapes, while the workloads run");
    return std::move(jobs_);
  }

 private:
  struct Series {
    MeasuredUse use;
    double load_sum = 0;
    std::size_t loads = 0;
    std::size_t looks = 0;
  };

  void add(const PeerGpu& gpu, const Stint& stint) {
    const std::string device =
        fmt::format("GPU {}{}{}", gpu.index.value_or(0), gpu.node.empty() ? "" : " of ", gpu.node);
    Series& series = series_[{gpu.uuid.value_or(device), stint.job.value_or("")}];
    series.use.name = stint.job.value_or(device);
    series.use.node = gpu.node;
    for (const PeerSample& sample : stint.samples) {
      ++series.looks;
      if (sample.memory_mib)
        series.use.peak_memory_mib = std::max<double>(series.use.peak_memory_mib.value_or(0), *sample.memory_mib);
      series.load_sum += sample.utilization.value_or(0);
      series.loads += sample.utilization ? 1 : 0;
    }
  }

  std::vector<MeasuredUse> jobs_;
  std::map<std::pair<std::string, std::string>, Series> series_;
};

Result<std::string> whole_text(PeekSource& source) {
  std::string text;
  const auto fits = [&] { return text.size() <= kLargestFileMib << 20; };
  const auto outcome = read_text(
      source, [&](std::string_view lines) { return text.append(lines), fits(); }, kLargestFileMib);
  if (!outcome) return fail(outcome.error());
  if (!fits()) return fail("it is larger than {} MiB; give a shorter time, or several files", kLargestFileMib);
  return text;
}

}  // namespace

Result<std::vector<MeasuredUse>> read_measured_use(const std::vector<std::string>& paths) {
  Collector collector;
  Result<void> outcome;
  SavedInput input;
  input.read_instead = [&](PeekSource& source, const std::string& name) {
    if (!outcome) return;
    const auto text = whole_text(source);
    outcome = text ? collector.add(*text, name) : fail("{}: {}", name, text.error().message);
  };
  for (const std::string& path : paths) read_path(path, input);
  if (!outcome) return fail(outcome.error());
  if (!input.unreadable.empty()) return fail("{}: {}", input.unreadable.front().what, input.unreadable.front().why);
  return std::move(collector).finish();
}

Result<std::vector<MeasuredUse>> parse_measured_use(std::string_view text) {
  Collector collector;
  return collector.add(text, "input").and_then([&] { return std::move(collector).finish(); });
}

}  // namespace gpuward::k8s::setup
