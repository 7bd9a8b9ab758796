#include "formats/scrape_reader.h"

#include "base/lists.h"
#include "base/text.h"
#include "formats/line_prefix.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostJobsNamed = 16;  // of those that share a GPU
constexpr std::size_t kMostRepeats = 4096;  // of one series, for jobs, pods and instances

bool is_dcgm_name(std::string_view text) {
  return text.starts_with("DCGM_") || text.starts_with("dcgm_");
}

}  // namespace

bool ScrapeReader::take(const Line& line) {
  PrefixedLine prefixed{.text = trim(line.text)};
  if (!is_dcgm_name(prefixed.text) && !prefixed.text.starts_with('#') &&
      (contains(prefixed.text, " DCGM_") || contains(prefixed.text, " dcgm_")))
    prefixed = split_prefixes(prefixed);
  const std::string_view text = trim(prefixed.text);
  const std::string_view name = metric_name(text);
  if (text.starts_with("# HELP ") || text.starts_with("# TYPE ") || is_dcgm_name(name)) {
    has_begun_ = true;
  } else if (has_begun_ && is_dcgm_name(text) && text.find_first_of(" \t") == std::string_view::npos) {
    contents_.add_problem(line.number, "the series is cut off before its labels");
  } else if (!has_begun_ || name.empty() || is_digit(name[0])) {
    return false;
  }
  const ScrapeName* known = find_scrape_name(name);
  if (!is_dcgm_name(name) || is_full()) return true;
  // A field that is not compared is parsed too, since that is where a file is most often cut.
  if (const auto metric = parse_metric_line(text); !metric) {
    contents_.add_problem(line.number, fmt::format("{}: {}", name.substr(0, 64), metric.error().message));
  } else if (known != nullptr) {
    read(*metric, *known, prefixed.is_from_host ? prefixed.host : "", line.number);
  }
  if (is_full())
    contents_.add_problem(line.number,
                          fmt::format("it holds more than {} samples of GPUs; split it by time", kMostOpenLooks));
  return true;
}

void ScrapeReader::read(const MetricLine& metric, const ScrapeName& name, std::string_view host, std::size_t line) {
  auto gpu = scraped_gpu(metric);
  if (!gpu) return;
  if (!gpu->index && !gpu->uuid)
    return contents_.add_problem(line, fmt::format("{}: it has neither a gpu nor a UUID label", metric.name));
  if (gpu->node.empty()) gpu->node = host;
  const auto [place, is_new] = places_.try_emplace(
      fmt::format("{}\n{}\n{}", gpu->node, gpu->index.value_or(-1), gpu->uuid.value_or("")), series_.size());
  if (is_new) {
    gpu->source = contents_.place(line);
    series_.push_back({.gpu = *gpu});
    ++open_looks_;
  }
  Series& series = series_[place->second];
  series.gpu.is_divided = series.gpu.is_divided || gpu->is_divided;

  Look& look = metric.at ? dated_look(series, *metric.at) : open_look(series, metric, name);
  if (Text job = scraped_job(metric); job && look.jobs.size() < kMostJobsNamed) look.jobs.insert(std::move(*job));
  if (!look.values[name.field]) look.values[name.field] = value_of(metric, name);
}

ScrapeReader::Look& ScrapeReader::dated_look(Series& series, double at) {
  constexpr double kSameLookSeconds = 0.05;
  const auto near = series.dated.lower_bound(at - kSameLookSeconds);
  if (near != series.dated.end() && near->first <= at + kSameLookSeconds) return near->second;
  ++open_looks_;
  return series.dated[at];
}

// The repeats of a series for each job or instance follow one another, and differ in a label. Any other repeat belongs
// to the next scrape.
ScrapeReader::Look& ScrapeReader::open_look(Series& series, const MetricLine& metric, const ScrapeName& name) {
  const std::size_t labels = std::hash<std::string_view>()(metric.label_text);
  const bool is_same_name = !series.names.empty() && series.names.back() == &name;
  if (!is_same_name || series.label_sets.contains(labels) || series.label_sets.size() == kMostRepeats) {
    if (holds(series.names, &name)) {
      deliver(series, std::exchange(series.open, {}), std::nullopt);
      series.names.clear();
    }
    series.names.push_back(&name);
    series.label_sets.clear();
  }
  series.label_sets.insert(labels);
  return series.open;
}

Decimal ScrapeReader::value_of(const MetricLine& metric, const ScrapeName& name) {
  // DCGM marks a missing value with a number just below 2^31, or from 2^47 up. NaN fails every comparison.
  constexpr double kBlank32 = 0x7ffffff0;
  constexpr double kBlankFloat = 0x1p47;
  const double value = metric.value;
  if (!(value >= 0 && value < kBlankFloat) || (value >= kBlank32 && value < 0x1p31)) return std::nullopt;
  // Before DCGM 4.7, which brought hertz too, this name was an alias for a whole percentage.
  has_true_ratios_ = has_true_ratios_ || name.name.ends_with("_HERTZ");
  const bool is_percent =
      name.name == "DEV_GPU_UTIL_RATIO" && (value > 1 || (!has_true_ratios_ && !contains(metric.value_text, ".")));
  return value * (is_percent ? 0.01 : name.factor);
}

void ScrapeReader::deliver(Series& series, const Look& look, Decimal at) {
  // The exporter reads the GPUs twice a minute, and serves the same values in between. They are one look.
  const bool is_repeat = look.values[ScrapeField::energy] > 0 && look.values == series.previous;
  series.previous = look.values;
  if (is_repeat) return;
  const std::vector<std::string> jobs(look.jobs.begin(), look.jobs.end());
  on_look_(series.gpu, jobs.empty() ? Text() : join(jobs, "+"), look.values.sample(at));
}

void ScrapeReader::finish() {
  for (Series& series : series_) {
    for (const auto& [at, look] : std::exchange(series.dated, {})) deliver(series, look, at);
    if (!series.names.empty()) deliver(series, series.open, std::nullopt);
  }
  series_.clear();
  places_.clear();
}

}  // namespace gpuward
