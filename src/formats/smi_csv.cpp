// nvidia-smi --query-gpu=... --format=csv, once or in a loop. The header is what names the columns, so it is required.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "formats/document.h"
#include "formats/smi_fields.h"
#include "model/merge.h"

namespace gpuward {
namespace {

constexpr std::size_t kLongestRow = 64 << 10;

// nvidia-smi uses commas and never quotes, but a spreadsheet that saved the file may have done otherwise.
char separator_in(std::string_view header) {
  const std::size_t at = header.find_first_of(",;\t");
  return at == std::string_view::npos ? ',' : header[at];
}

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  auto cells = split(line.substr(0, kLongestRow), separator);
  for (std::string_view& cell : cells) {
    cell = trim(cell);
    if (cell.size() > 1 && cell.front() == '"' && cell.back() == '"') cell = trim(cell.substr(1, cell.size() - 2));
  }
  return cells;
}

// "memory.used [MiB]" gives "memory.used". Nothing, if the line is not a header.
std::vector<std::string> column_names(std::string_view line) {
  std::vector<std::string> names;
  bool distinctive = false;
  for (const std::string_view cell : cells_of(line, separator_in(line))) {
    const std::string_view name = trim(cell.substr(0, cell.find('[')));
    if ((!name.empty() && !is_letter(name[0])) || contains(name, " ") || contains(name, "=")) return {};
    const std::string& lower = names.emplace_back(to_lower(name));
    // Any CSV file may have a column called "name", "index" or "uuid"; the ", " between them is nvidia-smi's.
    const bool own_word = lower.find_first_of("._") != std::string::npos;
    distinctive =
        distinctive || (is_smi_field(lower) && (own_word || contains(line, ", "))) || lower == "driver_version";
  }
  return distinctive ? names : std::vector<std::string>{};
}

class SmiCsv final : public Document {
 public:
  SmiCsv(Contents& contents, std::vector<std::string> columns) : contents_(contents), columns_(std::move(columns)) {}

  bool take(const Line& line) override {
    if (header_line_ == 0) {
      header_line_ = line.number;
      separator_ = separator_in(trim(line.text));
      return true;
    }
    auto cells = cells_of(line.text, separator_);
    while (cells.size() > columns_.size() && cells.back().empty()) cells.pop_back();
    if (std::ranges::all_of(cells, &std::string_view::empty)) return true;
    if (!is_digit(line.text[0]) && !column_names(line.text).empty()) return false;
    if (cells.size() == 1 && (columns_.size() > 1 || line.text.find_first_of("$#:") != std::string_view::npos)) {
      // The first cell of a row that was cut, or else the end of the output.
      if (columns_.size() == 1 || first_cell_.empty() || cells[0].substr(0, 4) != first_cell_.substr(0, 4))
        return false;
    }
    if (cells.size() == columns_.size()) {
      read_row(cells, line.number);
    } else if (!contains(line.text, ": ")) {
      contents_.add_problem(
          line.number, fmt::format("the row has {} of the header's {} columns: it is cut off or damaged", cells.size(),
                                   columns_.size()));
    } else {
      return false;
    }
    return true;
  }

  void finish() override {
    if (position_ == 0) return contents_.add_problem(header_line_, "the nvidia-smi CSV has a header but no rows");
    if (!std::ranges::any_of(node_.gpus, [](const Gpu& gpu) { return gpu.index.has_value(); }))
      number_gpus_if_complete(node_);
    contents_.add_listing(std::move(node_));
  }

 private:
  void read_row(const std::vector<std::string_view>& cells, std::size_t line) {
    first_cell_ = cells[0];
    Gpu gpu{.source = contents_.place(line)};
    const Decimal previous_time = node_.taken_at;
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (!store_smi_header(node_, columns_[i], cells[i])) store_smi_field(gpu, columns_[i], cells[i]);
    }
    // The rows of one round of a loop are milliseconds apart.
    constexpr double kNextRoundSeconds = 0.09;
    const bool is_next_round = previous_time && node_.taken_at > *previous_time + kNextRoundSeconds;
    if (is_next_round) position_ = 0;
    const bool is_nameless = !gpu.index && !gpu.uuid && !gpu.pci;
    if (contents_.on_look) {
      if (is_nameless) gpu.index = position_;
      ++position_;
      return contents_.on_look(node_, gpu);
    }
    auto same = find_same_gpu(node_.gpus, gpu);
    if (is_nameless && position_ < node_.gpus.size()) same = position_;
    ++position_;
    if (same && (gpu.index == node_.gpus[*same].index)) {
      merge_gpu(node_.gpus[*same], gpu, gpu.uuid ? Prefer::incoming : Prefer::worse);
    } else if (node_.gpus.size() < kMostGpus) {
      node_.gpus.push_back(std::move(gpu));
    } else {
      contents_.add_problem(line,
                            fmt::format("it lists more than {} GPUs; for a loop, query index or uuid too", kMostGpus));
    }
  }

  Contents& contents_;
  std::vector<std::string> columns_;
  Snapshot node_;
  char separator_ = ',';
  std::size_t header_line_ = 0;
  std::size_t position_ = 0;  // in the round
  std::string first_cell_;
};

}  // namespace

std::unique_ptr<Document> open_smi_csv(std::string_view line, Contents& contents) {
  const std::string_view first = trim(line.substr(0, line.find_first_of(",;\t[")));
  if (first.empty() || contains(first, " ")) return nullptr;  // most lines leave here, at no cost
  // The DTD at the top of old XML has lists of the same names, which run on from line to line.
  if (line.ends_with(',') && !contains(line, ".")) return nullptr;
  auto columns = column_names(line);
  return columns.empty() ? nullptr : std::make_unique<SmiCsv>(contents, std::move(columns));
}

}  // namespace gpuward
