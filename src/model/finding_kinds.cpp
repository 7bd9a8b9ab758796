#include "model/finding_kinds.h"

#include "base/text.h"

namespace gpuward {

std::string_view nearest_finding_id(std::string_view word) {
  std::array<std::string_view, kFindingKinds.size()> ids;
  std::ranges::transform(kFindingKinds, ids.begin(), &FindingKind::id);
  return nearest(word, ids);
}

}  // namespace gpuward
