#pragma once

#include <optional>
#include <set>
#include <string>

#include "formats/contents.h"
#include "formats/nccl_table.h"

namespace gpuward {

// The host, if this is the line in which a rank says why it stops.
std::optional<std::string_view> failing_nccl_host(std::string_view text);

// Reads one sender's runs of nccl-tests. It is no Document, because anything may come between a run's lines.
class NcclReader {
 public:
  explicit NcclReader(Contents& contents) : contents_(contents) {}

  // `text` is the line less its prefixes. False if it is not nccl-tests' or NCCL's.
  bool read(const Line& line, std::string_view text);

  [[nodiscard]] bool is_open() const { return run_.has_value(); }
  [[nodiscard]] bool names(std::string_view host) const { return run_ && run_->hosts.contains(host); }
  [[nodiscard]] bool awaits_ranks() const { return run_ && !run_->values.ranks; }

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
