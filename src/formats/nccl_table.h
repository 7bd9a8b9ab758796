#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/gpu.h"

namespace gpuward {

// One message size, with its out-of-place and in-place halves taken together.
struct NcclRow {
  std::int64_t bytes = 0;
  double busbw = 0;       // the better half's
  double algbw = 0;       // of the same half
  Number wrong;           // absent under "N/A", and where the column is a rounding error and no count
  bool reduces = false;   // it names an operator
  bool has_root = false;  // a rank, and not -1
  bool is_checked = false;
  bool is_checked_in_place = false;
  bool has_operator_column = false;
  bool has_blank_operator = false;
};

// The table of an nccl-tests run. Its columns vary with the version, the collective and the options.
class NcclTable {
 public:
  // False unless `text` is the line that names the columns.
  bool read_heading(std::string_view text);

  // Whether `text` begins a row, or goes on with one that another program's output interrupted.
  [[nodiscard]] bool claims(std::string_view text) const;

  // For a line that it claims. Gives the row once it is whole.
  Result<std::optional<NcclRow>> read(std::string_view text);

 private:
  [[nodiscard]] Result<NcclRow> parse_cells() const;

  std::vector<std::string> columns_;
  std::vector<std::string> cells_;
};

// A figure as printf's %f, %e or %g writes it: finite, and not negative.
Decimal parse_nccl_figure(std::string_view text);

// Older versions do not print their collective. Its columns, and the ratio of its two bandwidths, give it away.
Text infer_collective(const NcclRow& row, std::int64_t ranks);

}  // namespace gpuward
