#include "formats/nccl_table.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "base/lists.h"
#include "base/text.h"

namespace gpuward {
namespace {

constexpr std::size_t kMostColumns = 64;
constexpr std::string_view kObscured = "?";

bool is_time(std::string_view column) {
  return column == "time" || column == "cputime";
}

bool is_operator(std::string_view column) {
  return column == "redop" || column == "op";
}

bool is_check(std::string_view column) {
  return column == "#wrong" || column == "error" || column == "res";
}

// A size, a count and a data type.
bool starts_row(std::string_view text) {
  constexpr auto kTypes =
      std::to_array<std::string_view>({"int", "uint", "half", "float", "double", "bfloat", "char", "f8", "fp8"});
  if (!parse_integer(take_word(text)) || !parse_integer(take_word(text))) return false;
  const std::string_view type = take_word(text);
  return std::ranges::any_of(kTypes, [&](std::string_view known) { return type.starts_with(known); });
}

// For rows pasted without their heading. The layouts before "#wrong" are shorter.
std::vector<std::string> usual_columns(std::string_view text) {
  const auto cells = split_words(text);
  std::vector<std::string> columns{"size", "count", "type"};
  if (cells.size() >= 13) {
    append(columns, {"redop", "root"});
  } else if (cells.size() == 12) {
    columns.emplace_back(is_letter(cells[3].front()) ? "redop" : "root");
  }
  const bool counts = cells.size() >= 13 && !contains(cells[8], "e-");
  for (int half = 0; half < 2; ++half) append(columns, {"time", "algbw", "busbw", counts ? "#wrong" : "error"});
  return columns;
}

}  // namespace

Decimal parse_nccl_figure(std::string_view text) {
  constexpr double kLargest = 1e15;
  double value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc{} && end == text.end() && value >= 0 && value <= kLargest ? Decimal(value) : std::nullopt;
}

bool NcclTable::read_heading(std::string_view text) {
  if (!text.starts_with("size") && !text.starts_with("bytes")) return false;
  const auto words = split_words(text);
  const auto last_check = std::ranges::find_if(words.rbegin(), words.rend(), is_check);
  if (words.size() > kMostColumns || !holds(words, "busbw") || last_check == words.rend()) return false;
  columns_.assign(words.begin(), last_check.base());
  cells_.clear();
  return true;
}

bool NcclTable::claims(std::string_view text) const {
  if (text.empty() || !is_digit(text.front())) return false;
  return starts_row(text) || (!cells_.empty() && parse_nccl_figure(take_word(text)));
}

Result<std::optional<NcclRow>> NcclTable::read(std::string_view text) {
  constexpr std::size_t kLongestRow = 1024;
  text = text.substr(0, kLongestRow);
  if (starts_row(text)) cells_.clear();
  if (columns_.empty()) columns_ = usual_columns(text);

  for (const std::string_view cell : split_words(text)) {
    // Old versions of alltoall leave the operator blank.
    if (cells_.size() < columns_.size() && is_operator(columns_[cells_.size()]) && !is_letter(cell.front()))
      cells_.emplace_back();
    if (cells_.size() == columns_.size()) break;
    if (cell.find_first_of(":[") == std::string_view::npos) {
      cells_.emplace_back(cell);
      continue;
    }
    // A row is printed in three pieces, and a log message can follow any of them with no space between.
    const std::size_t next = cells_.size() + 1;
    if (next == columns_.size() || is_time(columns_[next]) || is_operator(columns_[next]))
      cells_.emplace_back(kObscured);
    break;
  }
  if (cells_.size() < columns_.size()) return std::nullopt;
  const auto row = parse_cells();
  cells_.clear();
  if (!row) return fail(row.error());
  return *row;
}

Result<NcclRow> NcclTable::parse_cells() const {
  NcclRow row{.bytes = static_cast<std::int64_t>(parse_nccl_figure(cells_[0]).value_or(0))};
  double algbw = 0;
  int halves = 0;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    const std::string& column = columns_[i];
    const std::string& cell = cells_[i];
    if (is_operator(column)) {
      row.has_operator_column = true;
      row.has_blank_operator = cell.empty();
      row.reduces = !cell.empty() && cell != "none";
    }
    if (column == "root") row.has_root = parse_integer(cell) >= 0;
    if (is_time(column)) ++halves;
    if (column != "algbw" && column != "busbw" && !is_check(column)) continue;

    // An empty message or a single rank can make a bandwidth 0/0, and a wrong result can make the error infinite.
    const bool has_no_figure = cell == "N/A" || cell == kObscured || cell.ends_with("nan") || cell == "inf";
    const Decimal figure = parse_nccl_figure(cell);
    if (!figure && !has_no_figure && column != "error")
      return fail("the {} of this nccl-tests row is '{:.40}', which is not a number", column, cell);
    if (!figure) continue;
    if (column == "algbw") algbw = *figure;
    if (column == "busbw" && *figure >= row.busbw) {
      row.busbw = *figure;
      row.algbw = algbw;
    }
    if (is_check(column)) (halves > 1 ? row.is_checked_in_place : row.is_checked) = true;
    if (column == "#wrong") row.wrong = row.wrong.value_or(0) + static_cast<std::int64_t>(*figure);
  }
  return row;
}

Text infer_collective(const NcclRow& row, std::int64_t ranks) {
  if (ranks < 2 || row.algbw < 0.5) return std::nullopt;
  const double share = static_cast<double>(ranks - 1) / static_cast<double>(ranks);
  const auto has_factor = [&](double factor) { return std::abs(row.busbw - factor * row.algbw) <= 0.021; };
  // These two cannot work in place, and so check only one half.
  const bool is_exchange = (row.is_checked && !row.is_checked_in_place) || row.has_blank_operator;

  if (row.has_root) {
    if (!has_factor(1)) return std::nullopt;  // gather and scatter look alike
    return row.reduces ? "reduce" : "broadcast";
  }
  if (is_exchange && has_factor(1)) return "sendrecv";
  if (is_exchange && has_factor(share)) return "alltoall";
  if (row.reduces && has_factor(2 * share)) return "all_reduce";
  if (row.reduces && has_factor(share)) return "reduce_scatter";
  if (has_factor(share) && (row.is_checked_in_place || !row.has_operator_column)) return "all_gather";
  return std::nullopt;
}

}  // namespace gpuward
