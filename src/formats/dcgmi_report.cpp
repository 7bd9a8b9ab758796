#include "formats/dcgmi_report.h"

#include <fmt/core.h>

#include "base/text.h"

namespace gpuward {
namespace {

// The first "GPU 3" in a message.
Number gpu_named_in(std::string_view message) {
  while (const auto rest = after(message, "GPU")) {
    message = *rest;
    if (!take(message, " ")) take(message, ":");
    if (const Number gpu = take_unsigned(message)) return gpu;
  }
  return std::nullopt;
}

}  // namespace

std::optional<DcgmStatus> take_dcgm_status(std::string_view& text) {
  using enum DcgmStatus;
  constexpr auto kWords = std::to_array<std::pair<std::string_view, DcgmStatus>>({{"pass", pass},
                                                                                  {"healthy", pass},
                                                                                  {"warn", warn},
                                                                                  {"warning", warn},
                                                                                  {"fail", fail},
                                                                                  {"failure", fail},
                                                                                  {"skip", skip},
                                                                                  {"skipped", skip},
                                                                                  {"not run", skip}});
  for (const auto& [word, status] : kWords) {
    if (to_lower(text.substr(0, word.size())) != word) continue;
    if (text.size() > word.size() && is_letter(text[word.size()])) continue;
    text.remove_prefix(word.size());
    return status;
  }
  return std::nullopt;
}

std::optional<DcgmiRow> split_dcgmi_row(std::string_view line) {
  line = trim(line);
  if (!take(line, "|")) return std::nullopt;
  if (line.ends_with('|')) line.remove_suffix(1);
  std::string_view value = after(line, "|").value_or("");
  take(value, " ");
  return DcgmiRow{trim(line.substr(0, line.find('|'))), value};
}

bool is_plain_rule(std::string_view line) {
  line = trim(line);
  return line.starts_with("+--") && line.find_first_not_of("+-") == std::string_view::npos;
}

DcgmiReportBuilder::DcgmiReportBuilder(Contents& contents, std::string_view command, std::size_t line)
    : contents_(contents), report_{.source = contents.place(line), .command = std::string(command)} {}

void DcgmiReportBuilder::add(std::size_t line, std::string_view test, DcgmStatus status, Number gpu,
                             std::string_view message) {
  constexpr std::size_t kLongestName = 64;
  overflowed_ = report_.results.size() == kMostResults;
  if (overflowed_) return;
  report_.results.push_back({contents_.place(line), std::string(test.substr(0, kLongestName)), status, gpu});
  extend_message(message);
}

void DcgmiReportBuilder::extend_message(std::string_view more) {
  if (overflowed_ || report_.results.empty()) return;
  std::string& message = report_.results.back().message;
  message += more.substr(0, kLongestMessage - message.size());
}

void DcgmiReportBuilder::finish(bool is_whole, std::size_t line) {
  for (DcgmResult& result : report_.results) {
    result.message = std::string(trim(result.message));
    if (!result.gpu) result.gpu = gpu_named_in(result.message);
    if (result.gpu && (*result.gpu < 0 || *result.gpu >= std::int64_t{kMostGpus})) result.gpu.reset();
  }
  if (report_.failure) {
    report_.failure = std::string(trim(*report_.failure).substr(0, kLongestMessage));
    report_.completion = Completion::failed;
  } else if (overflowed_) {
    contents_.add_problem(line, fmt::format("this {} report has more than {} results", report_.command, kMostResults));
  } else if (!is_whole || report_.results.empty()) {
    contents_.add_problem(line,
                          fmt::format("this {} report is cut off or damaged, so results are missing", report_.command));
  } else {
    report_.completion = Completion::complete;
  }
  if (contents_.has_room_for_tools(report_.results.size() + 1, line))
    contents_.add_listing({.tools = {.dcgm = {std::move(report_)}}});
}

}  // namespace gpuward
