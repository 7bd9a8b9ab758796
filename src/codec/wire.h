#pragma once

#include <algorithm>
#include <bit>
#include <string>
#include <string_view>

#include "base/result.h"
#include "codec/field_traits.h"
#include "codec/snapshot_fields.h"

// One line for any type that has a for_each_field, for the pipe from a forked child. Both ends are the same program, so
// it carries no names and no version, and costs a small fraction of what JSON does.

namespace gpuward::wire {

// Seven bits to a byte with the top bit set, then six in a last byte from '@': never a newline.
inline void put_number(std::string& out, std::uint64_t value) {
  for (; value >= 0x40; value >>= 7) out += static_cast<char>(0x80 | (value & 0x7f));
  out += static_cast<char>(0x40 | value);
}

template <class T>
void put(std::string& out, const T& value) {
  if constexpr (kIsOptional<T>) {
    put_number(out, value.has_value());
    if (value) put(out, *value);
  } else if constexpr (kIsVector<T>) {
    put_number(out, value.size());
    for (const auto& item : value) put(out, item);
  } else if constexpr (std::is_same_v<T, std::string>) {
    put_number(out, value.size());
    std::ranges::replace_copy(value, std::back_inserter(out), '\n', ' ');
  } else if constexpr (std::is_same_v<T, PciAddress>) {
    put_number(out, std::uint64_t{value.domain} << 24 | unsigned{value.bus} << 16 | unsigned{value.device} << 8 |
                        value.function);
  } else if constexpr (std::is_same_v<T, double>) {
    put_number(out, std::bit_cast<std::uint64_t>(value));
  } else if constexpr (std::is_scalar_v<T>) {
    put_number(out, static_cast<std::uint64_t>(value));
  } else {
    for_each_field(Of<T>{}, [&](const char* /*name*/, auto member) { put(out, value.*member); });
  }
}

struct Reader {
  std::string_view rest;
  bool ran_short = false;

  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; !rest.empty(); shift += 7) {
      const auto byte = static_cast<unsigned char>(rest.front());
      rest.remove_prefix(1);
      if (shift < 64) value |= std::uint64_t{byte & (byte < 0x80 ? 0x3fU : 0x7fU)} << shift;
      if (byte < 0x80) return value;
    }
    ran_short = true;
    return 0;
  }

  std::size_t length() {
    const std::uint64_t claimed = number();
    ran_short = ran_short || claimed > rest.size();
    return ran_short ? 0 : claimed;
  }
};

template <class T>
void get(Reader& in, T& value) {
  if constexpr (kIsOptional<T>) {
    // With no argument, clang 14 refuses a nested type that has default values.
    if (in.number() != 0) get(in, value.emplace(typename T::value_type{}));
  } else if constexpr (kIsVector<T>) {
    value.resize(in.length());
    for (auto& item : value) get(in, item);
  } else if constexpr (std::is_same_v<T, std::string>) {
    const std::size_t length = in.length();
    value = in.rest.substr(0, length);
    in.rest.remove_prefix(length);
  } else if constexpr (std::is_same_v<T, PciAddress>) {
    const std::uint64_t bits = in.number();
    value = {static_cast<std::uint32_t>(bits >> 24), static_cast<std::uint8_t>(bits >> 16),
             static_cast<std::uint8_t>(bits >> 8), static_cast<std::uint8_t>(bits)};
  } else if constexpr (std::is_same_v<T, double>) {
    value = std::bit_cast<double>(in.number());
  } else if constexpr (std::is_scalar_v<T>) {
    value = static_cast<T>(in.number());
  } else {
    for_each_field(Of<T>{}, [&](const char* /*name*/, auto member) { get(in, value.*member); });
  }
}

template <class T>
std::string encode(const T& value) {
  std::string line;
  put(line, value);
  return line;
}

// Fails on the half line that a dying child can leave.
template <class T>
Result<T> decode(std::string_view line) {
  Reader in{line};
  T value;
  get(in, value);
  if (in.ran_short || !in.rest.empty()) return fail("the child's message is cut off");
  return value;
}

}  // namespace gpuward::wire
