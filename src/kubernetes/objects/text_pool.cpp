#include "kubernetes/objects/text_pool.h"

#include <algorithm>
#include <utility>

namespace gpuward::k8s {

std::string_view TextPool::copy(std::string_view text) {
  constexpr std::size_t kBlockBytes = 64 << 10;
  if (text.empty()) return {};
  if (blocks_.empty() || blocks_.back().capacity() - blocks_.back().size() < text.size()) {
    blocks_.emplace_back().reserve(std::max(kBlockBytes, text.size()));
  }
  std::string& block = blocks_.back();
  block += text;
  return std::string_view(block).substr(block.size() - text.size());
}

std::string_view TextPool::shared(std::string_view text) {
  constexpr std::size_t kFewestSlots = 256;
  if (text.empty()) return {};
  if (used_slots_ * 2 >= slots_.size()) {
    const auto old = std::exchange(slots_, std::vector<std::string_view>(std::max(kFewestSlots, slots_.size() * 2)));
    for (const std::string_view kept : old) {
      if (!kept.empty()) slot_of(kept) = kept;
    }
  }
  std::string_view& slot = slot_of(text);
  if (slot.empty()) {
    slot = copy(text);
    ++used_slots_;
  }
  return slot;
}

std::string_view& TextPool::slot_of(std::string_view text) {
  const std::size_t mask = slots_.size() - 1;
  std::size_t at = std::hash<std::string_view>{}(text)&mask;
  while (!slots_[at].empty() && slots_[at] != text) at = (at + 1) & mask;
  return slots_[at];
}

}  // namespace gpuward::k8s
