#pragma once

#include "codec/fleet_codec.h"
#include "codec/json_fields.h"

// For this folder's own sources only.

namespace gpuward::fleet {

template <class T>
Result<T> decode(std::string_view text) {
  return json_fields::decode_text<T>(text, "the message");
}

}  // namespace gpuward::fleet
