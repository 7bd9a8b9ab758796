#pragma once

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/result.h"
#include "codec/field_traits.h"
#include "codec/snapshot_fields.h"
#include "codec/status_fields.h"
#include "model/workload.h"

// Reads what json_writer.h writes. Heavy, and so for this folder's own sources only.

namespace gpuward::json_fields {

using Json = nlohmann::ordered_json;

// Leaves room to add readings together without overflow.
constexpr double kLargestNumber = 1e18;
constexpr std::size_t kLongestList = 4096;
constexpr int kDeepest = 16;

template <class T>
std::optional<T> decode_scalar(const Json& json) {
  if constexpr (std::is_same_v<T, bool>) {
    if (json.is_boolean()) return json.get<bool>();
  } else if constexpr (std::is_arithmetic_v<T>) {
    const bool fits = std::is_integral_v<T> ? json.is_number_integer() : json.is_number();
    if (fits && std::abs(json.get<double>()) <= kLargestNumber) return json.get<T>();
  } else if (const auto* text = json.get_ptr<const std::string*>()) {
    if constexpr (NamedEnum<T>) {
      return enum_named<T>(*text);
    } else if constexpr (std::is_same_v<T, PciAddress>) {
      return parse_pci_address(*text);
    } else {
      return *text;
    }
  }
  return std::nullopt;
}

// The path of the first value that does not fit, such as ".gpus[2].pci"; nothing on success.
using Misfit = std::optional<std::string>;

template <class T>
Misfit decode(const Json& json, T& value);

template <class T>
Misfit decode_list(const Json& json, std::vector<T>& list) {
  if (!json.is_array() || json.size() > kLongestList) return "";
  for (const Json& item : json) {
    if (const Misfit at = decode(item, list.emplace_back())) return fmt::format("[{}]{}", list.size() - 1, *at);
  }
  return std::nullopt;
}

template <class T>
Misfit decode_object(const Json& json, T& value) {
  if (!json.is_object()) return "";
  Misfit misfit;
  const auto decode_member = [&](std::string_view name, const Json& field, auto& member) {
    if (const Misfit at = misfit ? Misfit() : decode(field, member)) misfit = fmt::format(".{}{}", name, *at);
  };
  if constexpr (kIsMap<T>) {
    for (const auto& item : json.items()) decode_member(item.key(), item.value(), value[item.key()]);
  } else {
    for_each_field(Of<T>{}, [&](const char* name, auto member) {
      if (const auto field = json.find(name); field != json.end()) decode_member(name, *field, value.*member);
    });
  }
  return misfit;
}

template <class T>
Misfit decode(const Json& json, T& value) {
  if constexpr (kIsOptional<T>) {
    return json.is_null() ? Misfit() : decode(json, value.emplace(typename T::value_type{}));
  } else if constexpr (kIsVector<T>) {
    return decode_list(json, value);
  } else if constexpr (std::is_same_v<T, Total>) {
    if (json.is_null()) return std::nullopt;
    std::vector<double> pair;
    if (decode_list(json, pair) || pair.size() != 2) return "";
    value = {pair[0] * pair[1], pair[1]};
    return std::nullopt;
  } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, PciAddress>) {
    auto scalar = decode_scalar<T>(json);
    if (!scalar) return "";
    value = std::move(*scalar);
    return std::nullopt;
  } else {
    return decode_object(json, value);
  }
}

// Fails on text that is not JSON, or that would cost more than linear time to hold. `what` names it in the error.
Result<Json> parse_within_limits(std::string_view text, std::string_view what);

template <class T>
Result<T> decode_text(std::string_view text, std::string_view what) {
  const auto json = parse_within_limits(text, what);
  if (!json) return fail(json.error());
  T value;
  if (const Misfit at = decode(*json, value)) return fail("{} has a bad value at {}", what, *at);
  return value;
}

}  // namespace gpuward::json_fields
