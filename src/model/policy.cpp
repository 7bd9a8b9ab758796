#include "model/policy.h"

#include <algorithm>

namespace gpuward {

bool Override::matches(const Finding& candidate) const {
  if (finding && *finding != candidate.id) return false;
  if (code && code != candidate.code) return false;
  return !gpu || gpu == candidate.uuid || (candidate.pci && parse_pci_address(*gpu) == candidate.pci);
}

const Override* Policy::override_for(const Finding& finding) const {
  const auto found = std::ranges::find_if(overrides, [&](const Override& entry) { return entry.matches(finding); });
  return found == overrides.end() ? nullptr : &*found;
}

}  // namespace gpuward
