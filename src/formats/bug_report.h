#pragma once

#include "formats/contents.h"
#include "formats/log_reader.h"

namespace gpuward {

// Follows the sections of nvidia-bug-report.log. It reads those about the host itself, and says which of the others
// hold logs or nvidia-smi output.
class BugReport {
 public:
  enum class Route { nowhere, log, documents };

  static bool is_first_line(std::string_view text);

  BugReport(Contents& contents, LogReader& log) : contents_(contents), log_(log), first_part_(contents.parts.size()) {}

  Route route(const Line& line);
  [[nodiscard]] bool has_ended() const { return section_ == Section::end; }

  // Marks every part read since the report began as being about its host.
  void finish(std::size_t last_line);

 private:
  enum class Section {
    preamble,
    heading,
    ignored,
    kernel_logs,
    log,
    documents,
    lspci,
    driver_version,
    gpu_information,
    end
  };

  void open_section(std::string_view heading);
  bool open_kernel_log(std::string_view heading);
  void read_lspci(const Line& line);
  void read_gpu_information(std::string_view text);

  Contents& contents_;
  LogReader& log_;
  std::size_t first_part_;
  Section section_ = Section::preamble;
  Snapshot node_;
  std::optional<PciAddress> described_gpu_;
};

}  // namespace gpuward
