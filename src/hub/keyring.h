#pragma once

#include <string>
#include <unordered_map>

#include "model/fleet.h"

namespace gpuward::fleet {

// Whose each secret is. It holds only their hashes, so the time that a look-up takes tells nothing of them.
class Keyring {
 public:
  void apply(const Changes& changes);

  [[nodiscard]] const Token* token(std::string_view secret, std::int64_t now) const;
  [[nodiscard]] const std::string* node_of(std::string_view credential) const;  // a revoked one too
  // One that has expired counts: a hub must not open itself with the passing of time.
  [[nodiscard]] bool has_users() const;

 private:
  std::unordered_map<std::string, Token> tokens_;
  std::unordered_map<std::string, std::string> nodes_;
  std::unordered_map<std::string, std::string> credentials_;  // the reverse
};

}  // namespace gpuward::fleet
