// The table that nvidia-smi prints with no arguments.

#include <algorithm>

#include "base/text.h"
#include "formats/document.h"
#include "formats/smi_fields.h"

namespace gpuward {
namespace {

using Words = std::vector<std::string_view>;

// The words between the bars of a row, with "a/b" read as "a / b".
std::vector<Words> cells_of(std::string_view row) {
  std::vector<Words> cells;
  for (const std::string_view cell : split(row.substr(1), '|')) {
    cells.push_back(split_words(cell));
    std::erase(cells.back(), "/");
  }
  cells.pop_back();
  return cells;
}

class SmiTable final : public Document {
 public:
  explicit SmiTable(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    const std::string_view text = trim(line.text);
    if (text.empty()) return true;
    if (!text.starts_with('|') && !text.starts_with("+-") && !text.starts_with("+=")) return false;
    if (contains(text, "NVIDIA-SMI ") && section_ != Section::processes) {
      if (last_line_ != 0) return false;
      read_banner(text);
    } else if (text.starts_with('+') || text.starts_with("|-") || text.starts_with("|=")) {
      row_of_gpu_ = 0;
      in_open_row_ = !text.ends_with('+') && !text.ends_with('|');
    } else if (contains(text, "NVIDIA-SMI ") && !contains(text, "MiB") && contains(text, " Version: ")) {
      return false;
    } else {
      read_row(text, line.number);
    }
    last_line_ = line.number;
    return true;
  }

  void finish() override {
    if (node_.gpus.empty() || (section_ == Section::gpus && in_open_row_)) {
      contents_.add_problem(last_line_, "the nvidia-smi table is cut off");
    }
    if (!node_.gpus.empty()) contents_.add_listing(std::move(node_));
  }

 private:
  enum class Section { gpus, mig_devices, processes };
  static constexpr std::size_t kLongestRow = 512;

  void read_banner(std::string_view text) {
    for (const std::string_view label : {"Driver Version:", "KMD Version:"}) {
      if (const auto version = after(text, label)) store_smi_header(node_, "driver_version", *version);
    }
  }

  void read_row(std::string_view text, std::size_t line) {
    in_open_row_ = true;
    const auto cells = cells_of(text.substr(0, kLongestRow));
    if (cells.empty()) return;
    if (text.starts_with("| MIG devices:")) section_ = Section::mig_devices;
    if (text.starts_with("| Processes:") || text.starts_with("| Compute processes:")) section_ = Section::processes;
    if (section_ == Section::processes) return read_process(cells[0]);
    if (section_ == Section::mig_devices) return read_mig_device(cells);
    if (cells.size() != 3) return;
    if (row_of_gpu_ == 0) {
      if (start_gpu(cells, line)) row_of_gpu_ = 1;
    } else if (++row_of_gpu_ == 2) {
      read_load(node_.gpus.back(), cells);
    } else if (!cells[2].empty()) {
      store_smi_field(node_.gpus.back(), "mig.mode.current", cells[2].back());
    }
  }

  // |   0  NVIDIA L40S     Off |   00000000:01:00.0 Off |    0 |
  bool start_gpu(const std::vector<Words>& cells, std::size_t line) {
    const Words& identity = cells[0];
    if (identity.size() < 3 || !parse_integer(identity[0]) || cells[1].empty() || node_.gpus.size() == kMostGpus)
      return false;
    Gpu& gpu = node_.gpus.emplace_back(Gpu{.source = contents_.place(line), .index = parse_integer(identity[0])});
    const std::string_view last_word = identity[identity.size() - 2];
    store_smi_field(gpu, "name", {identity[1].begin(), last_word.end()});
    store_smi_field(gpu, "persistence_mode", identity.back());
    store_smi_field(gpu, "pci.bus_id", cells[1][0]);
    if (!cells[2].empty()) store_smi_field(gpu, "ecc.errors.uncorrected.volatile.total", cells[2][0]);
    return true;
  }

  // | N/A   54C    P0    110W /  350W |    1235MiB /  46068MiB |      9%      Default |
  static void read_load(Gpu& gpu, const std::vector<Words>& cells) {
    const auto store = [&gpu](const Words& words, std::size_t position, std::string_view field) {
      if (position < words.size()) store_smi_field(gpu, field, words[position]);
    };
    store(cells[0], 1, "temperature.gpu");
    store(cells[0], 2, "pstate");
    store(cells[0], 3, "power.draw");
    store(cells[0], 4, "power.limit");
    store(cells[1], 0, "memory.used");
    if (cells[1].size() == 2) store(cells[1], 1, "memory.total");
    store(cells[2], 0, "utilization.gpu");
    if (cells[1] == Words{"Unknown", "Error"}) gpu.note_failed_reading(vital_reading::kMemory);
  }

  Gpu* gpu_numbered(std::string_view word) {
    const auto found = std::ranges::find(node_.gpus, parse_integer(word), &Gpu::index);
    return found == node_.gpus.end() ? nullptr : &*found;
  }

  // |  0    2   0   0  |   11091MiB / 40448MiB    | ...
  void read_mig_device(const std::vector<Words>& cells) {
    Gpu* gpu = cells.size() > 1 && cells[0].size() == 4 && cells[1].size() == 2 ? gpu_numbered(cells[0][0]) : nullptr;
    if (gpu == nullptr) return;
    store_smi_field(*gpu, "mig device/index", cells[0][3]);
    store_smi_field(*gpu, "mig device/gpu instance id", cells[0][1]);
    store_smi_field(*gpu, "mig device/compute instance id", cells[0][2]);
    store_smi_field(*gpu, "mig device/fb memory usage/total", cells[1][1]);
  }

  // |    0   N/A  N/A   21180      C   python     2296MiB |, without the two instance columns before R450
  void read_process(const Words& words) {
    Gpu* gpu = words.size() >= 5 ? gpu_numbered(words[0]) : nullptr;
    if (gpu == nullptr) return;
    const std::size_t pid_at = words.size() >= 7 && parse_integer(words[3]) ? 3 : 1;
    store_smi_field(*gpu, "processes/pid", words[pid_at]);
    store_smi_field(*gpu, "processes/name", {words[pid_at + 2].begin(), words[words.size() - 2].end()});
    store_smi_field(*gpu, "processes/used_memory", words.back());
  }

  Contents& contents_;
  Snapshot node_;
  Section section_ = Section::gpus;
  std::size_t row_of_gpu_ = 0;
  std::size_t last_line_ = 0;
  bool in_open_row_ = false;  // no rule has closed the last row
};

}  // namespace

std::unique_ptr<Document> open_smi_table(std::string_view line, Contents& contents) {
  if (!take(line, "|")) return nullptr;
  return take_word(line) == "NVIDIA-SMI" ? std::make_unique<SmiTable>(contents) : nullptr;
}

}  // namespace gpuward
