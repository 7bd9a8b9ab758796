#pragma once

#include <optional>
#include <string_view>

#include "model/event.h"

namespace gpuward {

struct LinkDiagnosis {
  enum class Remedy { ignore, ask_driver, reset };  // ask_driver: whatever an Xid 154 says, if one follows

  Remedy remedy;
  std::string_view cause;  // a clause for the summary; may be empty
};

// Reads the registers of an Xid 74 or 144-150. Nothing, if they match no known pattern.
std::optional<LinkDiagnosis> decode_link_error(const Signature& xid);

}  // namespace gpuward
