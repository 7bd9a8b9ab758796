#include "formats/metric_line.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostLabels = 1024;
constexpr std::size_t kLongestText = 256;

std::string_view take_name(std::string_view& text) {
  const auto* end = std::ranges::find_if_not(text, [](char c) { return is_letter(c) || is_digit(c) || c == '_'; });
  const std::string_view name(text.begin(), end);
  text.remove_prefix(name.size());
  return name;
}

std::optional<std::string_view> take_quoted(std::string_view& text) {
  if (!take(text, "\"")) return std::nullopt;
  for (std::size_t at = 0; at < text.size(); at += text[at] == '\\' ? 2 : 1) {
    if (text[at] != '"') continue;
    const std::string_view quoted = text.substr(0, at);
    text.remove_prefix(at + 1);
    return quoted;
  }
  return std::nullopt;
}

Result<void> take_labels(std::string_view& text, MetricLine& metric) {
  const std::string_view all = text;
  for (take_spaces(text); !take(text, "}"); take_spaces(text)) {
    const std::string_view name = take_name(text);
    take_spaces(text);
    const bool has_equals = take(text, "=");
    take_spaces(text);
    const auto value = has_equals && !name.empty() ? take_quoted(text) : std::nullopt;
    if (!value) return fail("its labels are cut off or damaged");
    if (metric.labels.size() == kMostLabels) return fail("it has more than {} labels", kMostLabels);
    metric.labels.push_back({name, *value});
    take_spaces(text);
    take(text, ",");
  }
  metric.label_text = all.substr(0, all.size() - text.size() - 1);
  return {};
}

Decimal parse_float(std::string_view word) {
  take(word, "+");
  double value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  return error == std::errc() && end == word.data() + word.size() ? Decimal(value) : std::nullopt;
}

}  // namespace

Text MetricLine::label(std::string_view label_name) const {
  const auto found = std::ranges::find(labels, label_name, &Label::name);
  if (found == labels.end() || found->escaped.empty()) return std::nullopt;
  std::string text;
  for (std::size_t i = 0; i < found->escaped.size() && text.size() < kLongestText; ++i) {
    const bool is_escape = found->escaped[i] == '\\';
    const char c = found->escaped[is_escape ? ++i : i];
    text += is_escape && c == 'n' ? '\n' : c;
  }
  return text;
}

std::string_view metric_name(std::string_view line) {
  const std::string_view name = take_name(line);
  take_spaces(line);
  return line.starts_with('{') || parse_float(take_word(line)) ? name : std::string_view();
}

Result<MetricLine> parse_metric_line(std::string_view line) {
  MetricLine metric{.name = take_name(line)};
  take_spaces(line);
  if (take(line, "{")) {
    if (const auto taken = take_labels(line, metric); !taken) return fail(taken.error());
  }
  metric.value_text = take_word(line);
  const Decimal value = parse_float(metric.value_text);
  if (metric.value_text.empty()) return fail("it is cut off before its value");
  if (!value) return fail("its value '{}' is not a number", metric.value_text.substr(0, 32));
  metric.value = *value;

  const std::string_view stamp = take_word(line);
  if (stamp.empty() || stamp.starts_with('#')) return metric;
  metric.at = parse_float(stamp);
  if (!metric.at || !std::isfinite(*metric.at)) return fail("its timestamp '{}' is not a number", stamp.substr(0, 32));
  // Prometheus counts milliseconds and OpenMetrics seconds. As seconds, this would be the year 5138.
  constexpr double kLeastMilliseconds = 1e11;
  if (*metric.at >= kLeastMilliseconds) *metric.at /= 1000;
  return metric;
}

}  // namespace gpuward
