// The table of dcgmi diag. DCGM 2 and 3 list GPUs after the result ("Fail - GPUs: 1, 3"); DCGM 4 gives each a row.

#include <algorithm>

#include "base/lists.h"
#include "base/text.h"
#include "formats/dcgmi_report.h"
#include "formats/document.h"

namespace gpuward {
namespace {

// Messages are cut every so many characters, in the middle of a word or not.
constexpr std::size_t kWrapWidth = 45;

// "+-----  Hardware  ----------+-----+" gives "Hardware".
std::optional<std::string_view> section_of(std::string_view line) {
  constexpr auto kSections =
      std::to_array<std::string_view>({"Metadata", "Deployment", "Integration", "Hardware", "Stress", "Performance"});
  if (!take(line, "+-----") && !take(line, "|-----")) return std::nullopt;
  const std::string_view name = take_word(line);
  return holds(kSections, name) && contains(line, "-+-") ? std::optional(name) : std::nullopt;
}

bool is_heading(const DcgmiRow& row) {
  return row.label == "Diagnostic" && trim(row.value) == "Result";
}

bool is_metadata(std::string_view label) {
  return label.ends_with(" Version") || label.ends_with(" Detected");
}

class DiagTable final : public Document {
 public:
  explicit DiagTable(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    const std::string_view text = trim(line.text);
    const auto row = split_dcgmi_row(text);
    if (closed_ || (has_rows_ && row && is_heading(*row))) return false;
    const bool is_first = !builder_;
    if (is_first) builder_.emplace(contents_, "dcgmi diag", line.number);

    if (is_plain_rule(text)) {
      closed_ = has_rows_;
    } else if (const auto section = section_of(text)) {
      has_start_ = has_start_ || section == "Metadata" || section == "Deployment";
      cell_ = Cell::other;
    } else if (text.empty() || text.starts_with("+=") || text.starts_with("+-") || text.starts_with("|-")) {
      return true;
    } else if (row && is_heading(*row)) {
      has_start_ = true;
    } else if (row) {
      has_rows_ = true;
      read_row(*builder_, *row, line.number);
    } else if (text.ends_with('|') && has_rows_) {
      // A message that holds a line break tears its row in two.
      if (cell_ == Cell::message) builder_->extend_message(unwrapped(text.substr(0, text.size() - 1)));
    } else if (!is_first) {
      return false;
    }
    last_line_ = line.number;
    return true;
  }

  void finish() override {
    if (builder_) builder_->finish(has_start_ && closed_ && !damaged_, last_line_);
  }

 private:
  enum class Cell { other, message };

  static std::string unwrapped(std::string_view value) {
    const std::size_t length = value.find_last_not_of(' ') + 1;
    return std::string(value.substr(0, length)) + (length < kWrapWidth ? " " : "");
  }

  void read_row(DcgmiReportBuilder& builder, const DcgmiRow& row, std::size_t line) {
    std::string_view label = row.label;
    const std::string_view value = trim(row.value);
    const bool is_info = label.starts_with("Info") && !label.starts_with("Infor") && !label.starts_with("InfoR");
    if (label.empty()) {
      if (read_result(builder, value, line)) return;
      if (cell_ == Cell::message) builder.extend_message(unwrapped(row.value));
    } else if (is_info || label.starts_with("Warning") || label.starts_with("Error")) {
      label = after(label, "GPU").value_or("");
      const Number gpu = parse_integer(label);
      const DcgmStatus status = status_for(builder.report(), gpu, value);
      // Info is measurements, except that it gives the reason for a skip.
      cell_ = is_info && status != DcgmStatus::skip ? Cell::other : Cell::message;
      if (cell_ == Cell::message)
        builder.add(line, test_, status == DcgmStatus::pass ? DcgmStatus::warn : status, gpu, unwrapped(row.value));
    } else if (is_metadata(label)) {
      if (std::string_view version = value; label == "DCGM Version") builder.report().version = take_version(version);
      cell_ = Cell::other;
    } else {
      test_ = label;
      first_of_test_ = builder.report().results.size();
      cell_ = Cell::other;
      if (!read_result(builder, value, line)) damaged_ = true;
    }
  }

  // "Pass", "Skip - All", "Fail - GPUs: 1, 3" or "GPU2: Fail". Anything more is the rest of a message.
  bool read_result(DcgmiReportBuilder& builder, std::string_view value, std::size_t line) {
    std::vector<Number> gpus;
    if (std::string_view rest = value; !rest.empty() && is_upper(rest.front())) {
      std::string_view entity = take_word(rest);
      if (entity.size() > 2 && entity.ends_with(':') && is_digit(entity[entity.size() - 2])) {
        gpus.push_back(gpuward::take(entity, "GPU") ? take_unsigned(entity) : std::nullopt);
        value = trim(rest);
      }
    }
    if (value.empty() || !is_upper(value.front())) return false;
    const auto status = take_dcgm_status(value);
    value = trim(value);
    if (!status || (!value.empty() && !value.starts_with("- "))) return false;
    if (gpuward::take(value, "- GPU")) {
      value.remove_prefix(std::min(value.find_first_not_of("s: "), value.size()));
      while (const Number gpu = take_unsigned(value)) {
        gpus.push_back(gpu);
        value.remove_prefix(std::min(value.find_first_not_of(", "), value.size()));
      }
    }
    if (gpus.empty()) gpus.emplace_back();
    for (const Number gpu : gpus) builder.add(line, test_, *status, gpu);
    cell_ = Cell::other;
    return true;
  }

  static bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }

  // How the test ended for the GPU that a message is about; failing that, how it ended at worst.
  [[nodiscard]] DcgmStatus status_for(const DcgmReport& report, Number gpu, std::string_view message) const {
    if (!gpu && gpuward::take(message, "GPU ")) gpu = take_unsigned(message);
    std::optional<DcgmStatus> worst;
    for (std::size_t i = first_of_test_; i < report.results.size(); ++i) {
      const DcgmResult& result = report.results[i];
      if (gpu && result.gpu == gpu) return result.status;
      if (result.message.empty()) worst = std::max(worst.value_or(result.status), result.status);
    }
    return worst.value_or(DcgmStatus::warn);
  }

  Contents& contents_;
  std::optional<DcgmiReportBuilder> builder_;
  std::string test_ = "unnamed";
  std::size_t first_of_test_ = 0;
  std::size_t last_line_ = 0;
  Cell cell_ = Cell::other;
  bool has_start_ = false;
  bool has_rows_ = false;
  bool closed_ = false;
  bool damaged_ = false;
};

// A row by which a fragment can be told from any other table.
bool is_telling(const DcgmiRow& row) {
  constexpr auto kLabels =
      std::to_array<std::string_view>({"software", "memory", "pcie", "diagnostic", "Denylist", "Blacklist",
                                       "Persistence Mode", "Page Retirement/Row Remap", "Inforom"});
  std::string_view value = trim(row.value);
  if (row.label == "DCGM Version") return take_version(value).has_value();
  return take_dcgm_status(value) &&
         (value == " - All" || value.starts_with(" - GPU") || (value.empty() && holds(kLabels, row.label)));
}

}  // namespace

std::unique_ptr<Document> open_dcgmi_diag(std::string_view line, Contents& contents) {
  const auto row = split_dcgmi_row(line);
  const bool opens = line.starts_with("Successfully ran diagnostic for group") || section_of(line) ||
                     (row && (is_heading(*row) || is_telling(*row)));
  return opens ? std::make_unique<DiagTable>(contents) : nullptr;
}

}  // namespace gpuward
