#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "formats/contents.h"

namespace gpuward {

// The word that `text` starts with: "Pass", "Fail - All", "Healthy", "Warning", "Not Run".
std::optional<DcgmStatus> take_dcgm_status(std::string_view& text);

// The two cells of "| PCIe | Pass - All |". The value keeps its padding, but for the one space in front.
struct DcgmiRow {
  std::string_view label;
  std::string_view value;
};
std::optional<DcgmiRow> split_dcgmi_row(std::string_view line);

// "+------+------+", which is a table's top or bottom.
bool is_plain_rule(std::string_view line);

// Gathers a report within limits, whichever of dcgmi's layouts it comes in.
class DcgmiReportBuilder {
 public:
  static constexpr std::size_t kMostResults = 4096;
  static constexpr std::size_t kLongestMessage = 2048;

  DcgmiReportBuilder(Contents& contents, std::string_view command, std::size_t line);

  [[nodiscard]] DcgmReport& report() { return report_; }

  void add(std::size_t line, std::string_view test, DcgmStatus status, Number gpu, std::string_view message = "");

  // Adds to the message of the last result.
  void extend_message(std::string_view more);

  // Adds the report to the contents, with a problem at `line` unless it is whole.
  void finish(bool is_whole, std::size_t line);

 private:
  Contents& contents_;
  DcgmReport report_;
  bool overflowed_ = false;
};

}  // namespace gpuward
