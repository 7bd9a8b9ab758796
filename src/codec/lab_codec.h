#pragma once

#include "base/result.h"
#include "model/lab_messages.h"

// JSON for lab.db and the service's socket, for the types that lab_codec.cpp lists.

namespace gpuward::lab {

template <class T>
std::string to_text(const T& value);

template <class T>
Result<T> from_text(std::string_view text);

}  // namespace gpuward::lab
