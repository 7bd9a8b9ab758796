// What dcgmi prints when it cannot do its job.

#include <algorithm>

#include "base/text.h"
#include "formats/dcgmi_report.h"
#include "formats/document.h"

namespace gpuward {
namespace {

struct Complaint {
  std::string_view opening;
  std::string_view command;
};

constexpr auto kComplaints = std::to_array<Complaint>({
    {"Error: unable to establish a connection to the specified host", "dcgmi"},
    {"Error: Unable to connect to host engine", "dcgmi"},
    {"Error: unable to initialize DCGM", "dcgmi"},
    {"Error: Unable to start an embedded host engine", "dcgmi"},
    {"Error: Unable to complete diagnostic", "dcgmi diag"},
    {"Error: Unable to run diagnostic", "dcgmi diag"},
    {"Error: Diagnostic c", "dcgmi diag"},
    {"Error: Unsupported entities", "dcgmi diag"},
    {"Cannot run diagnostic", "dcgmi diag"},
    {"Aborting the iterative runs of the diagnostic", "dcgmi diag"},
    {"Error: Unable to check health watches", "dcgmi health"},
    {"Error: Health watches not enabled", "dcgmi health"},
});

std::optional<std::string_view> command_behind(std::string_view line) {
  const auto* found =
      std::ranges::find_if(kComplaints, [&](const Complaint& row) { return line.starts_with(row.opening); });
  if (found != kComplaints.end()) return found->command;
  if (line.ends_with("dcgmi: command not found")) return "dcgmi";
  if (contains(line, "MIG configuration is incompatible with the diagnostic")) return "dcgmi diag";
  return std::nullopt;
}

class Complaints final : public Document {
 public:
  explicit Complaints(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    const std::string_view text = trim(line.text);
    const auto command = command_behind(text);
    if (!command) return false;
    if (!builder_) builder_.emplace(contents_, *command, line.number);
    // Of several lines, the last gives the cause.
    builder_->report().failure = text;
    line_ = line.number;
    return true;
  }

  void finish() override {
    if (builder_) builder_->finish(false, line_);
  }

 private:
  Contents& contents_;
  std::optional<DcgmiReportBuilder> builder_;
  std::size_t line_ = 0;
};

}  // namespace

std::unique_ptr<Document> open_dcgmi_complaint(std::string_view line, Contents& contents) {
  return command_behind(line) ? std::make_unique<Complaints>(contents) : nullptr;
}

}  // namespace gpuward
