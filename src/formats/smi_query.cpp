// nvidia-smi -q, with or without -d and -i.

#include <fmt/core.h>

#include "base/text.h"
#include "formats/document.h"
#include "formats/smi_fields.h"

namespace gpuward {
namespace {

constexpr std::string_view kBanner = "NVSMI LOG";

struct Entry {
  std::size_t indent = 0;
  std::string name;
  std::optional<std::string_view> value;
};

Entry parse_entry(std::string_view line) {
  constexpr std::size_t kLongestName = 64;
  const std::size_t indent = line.find_first_not_of(" \t");
  line = trim(line);
  std::size_t colon = line.find(" :");
  if (colon == std::string_view::npos && indent > 0) colon = line.find(": ");  // a name that fills its column
  Entry entry{indent, to_lower(trim(line.substr(0, std::min(colon, kLongestName))))};
  if (colon != std::string_view::npos) entry.value = trim(line.substr(line.find(':', colon) + 1));
  return entry;
}

std::optional<PciAddress> gpu_heading(std::string_view line) {
  line = trim(line);
  return take(line, "GPU ") ? parse_pci_address(line) : std::nullopt;
}

class SmiQuery final : public Document {
 public:
  explicit SmiQuery(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    if (trim(line.text).empty()) return true;
    const Entry entry = parse_entry(line.text);
    if (last_line_ == 0) margin_ = entry.indent;
    if (contains(line.text, kBanner)) {
      if (last_line_ != 0) return false;
    } else if (const auto address = gpu_heading(line.text)) {
      start_gpu(*address, line.number);
      margin_ = entry.indent;
    } else if (node_.gpus.empty()) {
      if (!entry.value) return false;
      store_smi_header(node_, entry.name, *entry.value);
      is_about_units_ = is_about_units_ || entry.name == "attached units";
    } else if (entry.indent > margin_) {
      read_field(entry);
    } else {
      // Pasting into a web page strips the indentation, and with it the meaning of "Total" or "Pending".
      lost_indentation_ = lost_indentation_ || (sections_ == 0 && entry.value);
      is_followed_ = true;
      return false;
    }
    last_line_ = line.number;
    return true;
  }

  void finish() override {
    if (lost_indentation_) {
      contents_.add_problem(last_line_ + 1,
                            "this nvidia-smi -q output has lost its indentation; save it again, or use -q -x");
    } else if (too_many_) {
      contents_.add_problem(last_line_, fmt::format("it lists more than {} GPUs", kMostGpus));
    } else if (is_cut_off()) {
      contents_.add_problem(last_line_, "the nvidia-smi -q output is cut off");
    }
    number_gpus_if_complete(node_);
    if (!node_.gpus.empty() || node_.gpu_count == 0) contents_.add_listing(std::move(node_));
  }

 private:
  struct Group {
    std::size_t indent;
    std::string path;
  };

  void start_gpu(const PciAddress& address, std::size_t line) {
    if (node_.gpus.size() == 1) first_gpus_last_section_ = last_section_;
    too_many_ = too_many_ || node_.gpus.size() == kMostGpus;
    if (!too_many_) node_.gpus.push_back({.source = contents_.place(line), .pci = address});
    groups_.clear();
    sections_ = 0;
    reached_processes_ = false;
    reached_last_section_ = false;
  }

  void read_field(const Entry& entry) {
    constexpr std::size_t kDeepest = 8;
    while (!groups_.empty() && groups_.back().indent >= entry.indent) groups_.pop_back();
    if (groups_.empty()) {
      ++sections_;
      last_section_ = entry.name;
      reached_processes_ = reached_processes_ || entry.name.ends_with("processes");
      reached_last_section_ = reached_last_section_ || entry.name == first_gpus_last_section_;
    }
    std::string path = groups_.empty() ? entry.name : groups_.back().path + '/' + entry.name;
    if (entry.value && !too_many_) store_smi_field(node_.gpus.back(), path, *entry.value);
    if (groups_.size() < kDeepest) groups_.push_back({entry.indent, std::move(path)});
  }

  // -d and -i give short outputs on purpose, so a short one is cut off only if something in it shows that.
  [[nodiscard]] bool is_cut_off() const {
    if (node_.gpus.empty()) return node_.gpu_count != 0 && !is_about_units_;
    const Gpu& last = node_.gpus.back();
    if (last.trouble) return false;
    // -i picks one GPU far more often than several.
    if (node_.gpus.size() > 1 && std::ssize(node_.gpus) < node_.gpu_count && !is_followed_) return true;
    if (last.name) return !reached_processes_;  // only the full output has the name, and it runs to the processes
    return sections_ == 0 || (node_.gpus.size() > 1 && !reached_last_section_);
  }

  Contents& contents_;
  Snapshot node_;
  std::vector<Group> groups_;
  std::size_t margin_ = 0;
  std::size_t last_line_ = 0;
  std::size_t sections_ = 0;
  std::string last_section_;
  std::string first_gpus_last_section_;
  bool reached_processes_ = false;
  bool reached_last_section_ = false;
  bool lost_indentation_ = false;
  bool is_followed_ = false;  // by a line that is not its own
  bool too_many_ = false;
  bool is_about_units_ = false;  // -q --unit, which lists enclosures and no GPUs
};

}  // namespace

std::unique_ptr<Document> open_smi_query(std::string_view line, Contents& contents) {
  const bool header = (line.starts_with("Timestamp  ") || line.starts_with("Driver Version  ") ||
                       line.starts_with("Attached GPUs  ")) &&
                      contains(line, " : ");
  const bool opens = (line.starts_with("==") && contains(line, kBanner)) || header || gpu_heading(line);
  return opens ? std::make_unique<SmiQuery>(contents) : nullptr;
}

}  // namespace gpuward
