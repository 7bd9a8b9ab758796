// nvidia-smi -L, nvlink -s and nvlink -e, which all head each GPU with the same line.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "formats/document.h"
#include "formats/smi_fields.h"

namespace gpuward {
namespace {

constexpr std::int64_t kMostLinks = 64;
constexpr std::string_view kUuidLabel = "(UUID: ";

Text uuid_in(std::string_view text) {
  const std::string_view rest = after(text, kUuidLabel).value_or("");
  return parse_uuid(rest.substr(0, rest.find(')')));
}

// "GPU 0: NVIDIA L40S (UUID: GPU-...)"
std::optional<Gpu> parse_heading(std::string_view text) {
  const Number index = take(text, "GPU ") ? take_unsigned(text) : std::nullopt;
  if (!index || !take(text, ": ") || !contains(text, kUuidLabel)) return std::nullopt;
  Gpu gpu{.index = index, .uuid = uuid_in(text)};
  store_smi_field(gpu, "name", text.substr(0, text.find(kUuidLabel)));
  return gpu;
}

// "25 GB/s", "<inactive>", "CRC Errors: 0"
void read_link(Gpu& gpu, NvLink& link, std::string_view text) {
  struct Counter {
    std::string_view label;
    Number NvLink::*field;
  };
  constexpr auto kCounters = std::to_array<Counter>({{"Replay Errors:", &NvLink::replays},
                                                     {"Recovery Errors:", &NvLink::recoveries},
                                                     {"Total link recovery events:", &NvLink::recoveries},
                                                     {"CRC Errors:", &NvLink::crc_errors},
                                                     {"Rx Errors:", &NvLink::crc_errors}});
  const bool inactive = contains(to_lower(text), "inactive");
  if (inactive || text.ends_with("GB/s") || contains(to_lower(text), "sleep")) {
    link.up = !inactive;
    gpu.nvlink_states_known = true;
  }
  for (const Counter& counter : kCounters) {
    constexpr std::int64_t kLargest = 1'000'000'000'000'000;
    const Number count = take(text, counter.label) ? parse_integer(text) : std::nullopt;
    if (count >= 0 && count < kLargest) link.*counter.field = count;
  }
}

class SmiList final : public Document {
 public:
  explicit SmiList(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    ends_the_file_ = read(line);
    last_line_ = line.number;
    return ends_the_file_;
  }

  void finish() override {
    if (ends_the_file_ && last_gpu_stops_short()) cut_off_at(last_line_);
    contents_.add_listing(std::move(node_));
  }

 private:
  bool read(const Line& line) {
    std::string_view text = trim(line.text);
    if (text.empty()) return true;
    if (auto gpu = parse_heading(text)) {
      // An index that comes round again begins the next command's output.
      if (node_.gpus.size() == kMostGpus || (!node_.gpus.empty() && gpu->index <= node_.gpus.back().index))
        return false;
      if (!text.ends_with(')')) cut_off_at(line.number);
      gpu->source = contents_.place(line.number);
      node_.gpus.push_back(std::move(*gpu));
      return true;
    }
    Gpu& gpu = node_.gpus.back();
    if (gpuward::take(text, "Link ")) {
      const Number index = take_unsigned(text);
      const bool whole = index && *index < kMostLinks && gpuward::take(text, ": ");
      if (!whole || !ends_like_a_value(text)) {
        cut_off_at(line.number);
      } else {
        read_link(gpu, gpu.nvlink(*index), trim(text));
      }
    } else if (gpuward::take(text, "MIG ") && contains(text, kUuidLabel)) {
      read_mig_device(gpu, text);
    } else if (text.starts_with("NVML: ") && contains(to_lower(text), "all links are inactive")) {
      gpu.nvlink_states_known = true;
    } else if (text.ends_with("in MIG mode")) {
      gpu.mig_enabled = true;
    } else if (text.size() > 4 && text.starts_with("GPU ") && is_digit(text[4]) && !contains(text, ":00.")) {
      cut_off_at(line.number);
    } else {
      return text.starts_with("NVML: ") || text.starts_with("Device does not");
    }
    return true;
  }

  // A link that is down is printed as inactive. Links that are simply not there at the end of the file were cut.
  [[nodiscard]] bool last_gpu_stops_short() const {
    const Gpu& first = node_.gpus.front();
    const Gpu& last = node_.gpus.back();
    return last.name == first.name && !last.nvlinks.empty() && last.nvlinks.size() < first.nvlinks.size() &&
           last.nvlinks.back().index < first.nvlinks.back().index;
  }

  static bool ends_like_a_value(std::string_view text) {
    return text.ends_with("GB/s") || text.ends_with('>') || contains(text, ": ") || contains(to_lower(text), "sleep") ||
           contains(to_lower(text), "inactive");
  }

  // "3g.40gb     Device  0: (UUID: MIG-...)"
  static void read_mig_device(Gpu& gpu, std::string_view text) {
    gpu.mig_enabled = true;
    if (std::ssize(gpu.mig_devices) == kMostLinks) return;
    MigDevice& device = gpu.mig_devices.emplace_back(MigDevice{.uuid = uuid_in(text)});
    device.profile = take_word(text).substr(0, 32);
    text = trim(after(text, "Device").value_or(""));
    device.index = take_unsigned(text);
  }

  // The links that were not reached must not look like links that are down.
  void cut_off_at(std::size_t line) {
    contents_.add_problem(line, "the nvidia-smi output is cut off");
    if (!node_.gpus.empty()) node_.gpus.back().nvlink_states_known.reset();
  }

  Contents& contents_;
  Snapshot node_;
  std::size_t last_line_ = 0;
  bool ends_the_file_ = false;
};

}  // namespace

std::unique_ptr<Document> open_smi_list(std::string_view line, Contents& contents) {
  return parse_heading(line) ? std::make_unique<SmiList>(contents) : nullptr;
}

}  // namespace gpuward
