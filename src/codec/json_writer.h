#pragma once

#include <string>
#include <string_view>

#include "base/enum_names.h"
#include "codec/field_traits.h"
#include "model/gpu_fields.h"
#include "model/workload.h"

// JSON on one line for any type that has a for_each_field, written straight into a string.

namespace gpuward::json_writer {

enum class Absent { left_out, null };

void put_text(std::string& out, std::string_view text);  // as ASCII, with broken UTF-8 replaced
void put_number(std::string& out, std::int64_t number);
void put_number(std::string& out, std::uint64_t number);
void put_number(std::string& out, float number);
void put_number(std::string& out, double number);
void put_total(std::string& out, const Total& total);

template <class T>
bool is_absent(const T& value) {
  if constexpr (kIsOptional<T>) return !value;
  if constexpr (std::is_same_v<T, Total>) return value.seconds <= 0;
  return false;
}

template <class T>
void put(std::string& out, const T& value, Absent absent);

inline void separate(std::string& out) {
  if (out.back() != '{' && out.back() != '[') out += ',';
}

template <class T>
void put_object(std::string& out, const T& value, Absent absent) {
  out += '{';
  if constexpr (kIsMap<T>) {
    for (const auto& [key, item] : value) {
      separate(out);
      put_text(out, key);
      put(out += ':', item, absent);
    }
  } else {
    for_each_field(Of<T>{}, [&](const char* name, auto member) {
      if (absent == Absent::left_out && is_absent(value.*member)) return;
      separate(out);
      put(out.append("\"").append(name).append("\":"), value.*member, absent);
    });
  }
  out += '}';
}

template <class T>
void put(std::string& out, const T& value, Absent absent) {
  if (is_absent(value)) {
    out += "null";
  } else if constexpr (kIsOptional<T>) {
    put(out, *value, absent);
  } else if constexpr (kIsVector<T>) {
    out += '[';
    for (const auto& item : value) {
      separate(out);
      put(out, item, absent);
    }
    out += ']';
  } else if constexpr (NamedEnum<T>) {
    put_text(out, name_of(value));
  } else if constexpr (std::is_same_v<T, PciAddress>) {
    put_text(out, value.text());
  } else if constexpr (std::is_same_v<T, std::string>) {
    put_text(out, value);
  } else if constexpr (std::is_same_v<T, Total>) {
    put_total(out, value);
  } else if constexpr (std::is_same_v<T, bool>) {
    out += value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    put_number(out, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value});
  } else if constexpr (std::is_floating_point_v<T>) {
    put_number(out, value);
  } else {
    put_object(out, value, absent);
  }
}

template <class T>
std::string write(const T& value, Absent absent = Absent::left_out) {
  std::string out;
  put(out, value, absent);
  return out;
}

}  // namespace gpuward::json_writer
