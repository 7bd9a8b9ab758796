#include "hub/keyring.h"

#include <algorithm>

#include "net/secrets.h"

namespace gpuward::fleet {

void Keyring::apply(const Changes& changes) {
  if (changes.is_whole) *this = {};
  for (const Token& token : changes.tokens) {
    std::erase_if(tokens_, [&](const auto& known) {
      return known.first == token.hash || (!token.is_revoked && known.second.name == token.name);
    });
    if (!token.is_revoked) tokens_[token.hash] = token;
  }
  for (const Member& member : changes.members) {
    // A node that is renamed keeps its credential, and its new name may come before the end of its old one.
    const auto old = credentials_.extract(member.name);
    const auto holder = old ? nodes_.find(old.mapped()) : nodes_.end();
    if (holder != nodes_.end() && holder->second == member.name) nodes_.erase(holder);
    if (member.standing == Standing::forgotten) continue;
    nodes_[member.credential_hash] = member.name;
    credentials_[member.name] = member.credential_hash;
  }
}

const Token* Keyring::token(std::string_view secret, std::int64_t now) const {
  const auto found = tokens_.find(hash_of_secret(secret));
  return found == tokens_.end() || found->second.expires_at.value_or(now + 1) <= now ? nullptr : &found->second;
}

const std::string* Keyring::node_of(std::string_view credential) const {
  const auto found = nodes_.find(hash_of_secret(credential));
  return found == nodes_.end() ? nullptr : &found->second;
}

bool Keyring::has_users() const {
  return std::ranges::any_of(tokens_, [](const auto& known) { return known.second.role != Role::join; });
}

}  // namespace gpuward::fleet
