#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

#include "base/address.h"
#include "base/hash.h"

// What is notified is often a secret, such as a webhook's URL, so the database and the log get less than that.

namespace gpuward {

inline std::string target_key(std::string_view name, std::string_view secret) {
  return fmt::format("{} ({:08x})", name, stable_hash(secret) >> 32);
}

inline std::string webhook_key(std::string_view url) {
  return target_key(parse_url(url).value_or(Url{}).server.host, url);
}

}  // namespace gpuward
