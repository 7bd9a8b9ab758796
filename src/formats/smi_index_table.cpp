// nvidia-smi topo -m and mig -lgip. They hold no health readings, but often come in the same folder as outputs that do,
// and they show which GPUs answered.

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "formats/document.h"

namespace gpuward {
namespace {

class SmiIndexTable final : public Document {
 public:
  explicit SmiIndexTable(Contents& contents) : contents_(contents) {}

  bool take(const Line& line) override {
    std::string_view text = trim(line.text);
    if (std::exchange(at_heading_, false)) return true;
    const bool boxed = gpuward::take(text, "|") || text.starts_with("+-");
    if (!boxed && !gpuward::take(text, "GPU")) return false;
    const Number index = parse_integer(take_word(text));
    if (!boxed && !index) return false;
    const bool is_new = std::ranges::find(node_.gpus, index, &Gpu::index) == node_.gpus.end();
    if (index && (!boxed || take_word(text) == "MIG") && is_new && node_.gpus.size() < kMostGpus) {
      node_.gpus.push_back({.source = contents_.place(line.number), .index = index});
    }
    return true;
  }

  void finish() override {
    if (!node_.gpus.empty()) contents_.add_listing(std::move(node_));
  }

 private:
  Contents& contents_;
  Snapshot node_;
  bool at_heading_ = true;
};

}  // namespace

std::unique_ptr<Document> open_smi_index_table(std::string_view line, Contents& contents) {
  const bool opens =
      (line.starts_with("GPU0") && contains(line, "CPU Affinity")) || line.starts_with("| GPU instance profiles:");
  return opens ? std::make_unique<SmiIndexTable>(contents) : nullptr;
}

}  // namespace gpuward
