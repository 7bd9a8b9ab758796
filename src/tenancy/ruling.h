#pragma once

#include "model/lab_messages.h"

namespace gpuward::lab {

template <class T>
using Ruling = tl::expected<T, Denial>;

using gpuward::fail;

inline tl::unexpected<Denial> fail(Denial denial) {
  return tl::unexpected<Denial>(std::move(denial));
}

// The message says what was refused, and then who can change that, and how.
template <class... Args>
tl::unexpected<Denial> refuse(Rule rule, fmt::format_string<Args...> format, Args&&... args) {
  return fail(Denial(rule, fmt::format(format, std::forward<Args>(args)...)));
}

}  // namespace gpuward::lab
