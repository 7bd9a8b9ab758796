#pragma once

#include "hub/service.h"
#include "net/http.h"

namespace gpuward::fleet {

// Where a hub listens, and how.
struct Listener {
  std::string address;
  std::string host;       // for its URL
  bool is_local = false;  // on loopback only
};

// Loopback, unless there is a user's token.
Result<Listener> choose_listener(const HubConfig& config, bool has_users);

// The configured certificate. Else none on loopback, and elsewhere one that it makes and keeps in its state folder.
Result<std::shared_ptr<TlsIdentity>> choose_identity(const HubSettings& settings, const Listener& listener);

}  // namespace gpuward::fleet
