#pragma once

#include <optional>
#include <set>
#include <string>

#include "formats/contents.h"
#include "formats/nccl_table.h"

namespace gpuward {

// Reads the runs of nccl-tests in a file. It is no Document, because anything may come between a run's lines.
class NcclReader {
 public:
  explicit NcclReader(Contents& contents) : contents_(contents) {}

  // False for a line that is not nccl-tests' or NCCL's.
  bool read(const Line& line);

  // A quick way past a line that is only NCCL's log, of which a run can have millions.
  bool passes_over(const Line& line);

  // Whether a run is open, and spoke recently enough that lines must not be skimmed.
  [[nodiscard]] bool expects_more(std::size_t line) const {
    constexpr std::size_t kLongestSilence = 10'000;
    return run_ && line < run_->last_line + kLongestSilence;
  }

  // Adds the open run to the contents, as a part for each of its hosts.
  void finish();

 private:
  // A run prints these in order, so one that comes again begins the next run.
  enum class Stage { version, name, options, devices, body };

  struct Run {
    NcclRun values;
    NcclTable table;
    std::set<std::string, std::less<>> hosts;
    std::optional<NcclRow> fastest;
    Stage stage = Stage::version;
    std::size_t last_line = 0;
    std::size_t first_row = 0;
    bool validates = true;
  };

  Run& run_at(Stage stage, const Line& line);
  bool read_preamble(std::string_view text, const Line& line);
  bool read_rank(std::string_view text, const Line& line);
  bool read_row(std::string_view text, const Line& line);
  bool read_summary(std::string_view text, const Line& line);
  bool read_failure(const Line& line);
  void add_host(Run& run, std::string_view host, const Line& line);
  [[nodiscard]] Evidence quote(const Line& line) const { return quote_line(contents_.file, line.number, line.text); }

  Contents& contents_;
  std::optional<Run> run_;
};

}  // namespace gpuward
