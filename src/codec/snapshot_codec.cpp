#include "codec/snapshot_codec.h"

#include <cmath>
#include <nlohmann/json.hpp>

#include "base/text.h"
#include "codec/snapshot_fields.h"

namespace gpuward {
namespace {

using Json = nlohmann::ordered_json;

// Leaves room to add readings together without overflow.
constexpr double kLargestNumber = 1e18;
constexpr std::size_t kLongestList = 4096;
constexpr int kDeepest = 16;

template <class T>
constexpr bool kIsOptional = false;
template <class T>
constexpr bool kIsOptional<std::optional<T>> = true;
template <class T>
constexpr bool kIsVector = false;
template <class T>
constexpr bool kIsVector<std::vector<T>> = true;

template <class T>
Json encode(const T& value) {
  if constexpr (kIsOptional<T>) {
    return value ? encode(*value) : Json();
  } else if constexpr (kIsVector<T>) {
    Json list = Json::array();
    for (const auto& item : value) list.push_back(encode(item));
    return list;
  } else if constexpr (NamedEnum<T>) {
    return name_of(value);
  } else if constexpr (std::is_same_v<T, PciAddress>) {
    return value.text();
  } else if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
    return value;
  } else {
    Json object = Json::object();
    for_each_field(Of<T>{}, [&](const char* name, auto member) {
      if (Json field = encode(value.*member); !field.is_null()) object[name] = std::move(field);
    });
    return object;
  }
}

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
Misfit decode(const Json& json, T& value) {
  if constexpr (kIsOptional<T>) {
    return json.is_null() ? Misfit() : decode(json, value.emplace());
  } else if constexpr (kIsVector<T>) {
    if (!json.is_array() || json.size() > kLongestList) return "";
    for (const Json& item : json) {
      if (const Misfit at = decode(item, value.emplace_back())) return fmt::format("[{}]{}", value.size() - 1, *at);
    }
    return std::nullopt;
  } else if constexpr (std::is_scalar_v<T> || std::is_same_v<T, std::string> || std::is_same_v<T, PciAddress>) {
    auto scalar = decode_scalar<T>(json);
    if (!scalar) return "";
    value = std::move(*scalar);
    return std::nullopt;
  } else {
    if (!json.is_object()) return "";
    Misfit misfit;
    for_each_field(Of<T>{}, [&](const char* name, auto member) {
      const auto field = json.find(name);
      if (misfit || field == json.end()) return;
      if (const Misfit at = decode(*field, value.*member)) misfit = fmt::format(".{}{}", name, *at);
    });
    return misfit;
  }
}

// Refuses what would cost more than linear time to hold: objects keep their keys in a list.
Result<Json> parse_within_limits(std::string_view text) {
  constexpr std::size_t kMostKeys = 1024;
  std::array<std::size_t, kDeepest + 2> keys{};
  const auto guard = [&](int depth, Json::parse_event_t event, const Json& /*unused*/) {
    if (depth > kDeepest) throw std::length_error(fmt::format("nested more than {} deep", kDeepest));
    if (event == Json::parse_event_t::object_start) keys.at(depth + 1) = 0;
    if (event == Json::parse_event_t::key && ++keys.at(depth) > kMostKeys) {
      throw std::length_error(fmt::format("more than {} keys in one object", kMostKeys));
    }
    return true;
  };
  try {
    return Json::parse(text, guard);
  } catch (const std::exception& error) {
    const std::string_view why = after(error.what(), "] ").value_or(error.what());
    return fail("the snapshot is cut off or damaged: {}", why.substr(0, why.find("; last read")));
  }
}

}  // namespace

std::string encode_snapshot(const Snapshot& snapshot, JsonLayout layout) {
  Json json = {{kSnapshotKey, kSnapshotVersion}};
  json.update(encode(snapshot));
  return json.dump(layout == JsonLayout::indented ? 1 : -1, ' ', true, Json::error_handler_t::replace);
}

Result<Snapshot> decode_snapshot(std::string_view text) {
  const auto json = parse_within_limits(text);
  if (!json) return fail(json.error());
  const auto version = json->find(kSnapshotKey);
  if (version == json->end() || !version->is_number_integer()) return fail("the snapshot has no format version");
  if (*version != kSnapshotVersion) {
    return fail("the snapshot has format version {}, and this gpuward reads {}: upgrade it", version->dump(),
                kSnapshotVersion);
  }

  Snapshot snapshot;
  if (const Misfit at = decode(*json, snapshot)) return fail("the snapshot has a bad value at {}", *at);
  if (snapshot.gpus.size() > kMostGpus) return fail("the snapshot lists more than {} GPUs", kMostGpus);
  for (Gpu& gpu : snapshot.gpus) gpu.uuid = parse_uuid(gpu.uuid.value_or(""));
  return snapshot;
}

}  // namespace gpuward
