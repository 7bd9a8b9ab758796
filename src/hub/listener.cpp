#include "hub/listener.h"

#include <netdb.h>
#include <sys/stat.h>

#include "base/address.h"
#include "base/files.h"
#include "base/journal.h"
#include "base/lists.h"
#include "base/text.h"
#include "net/certificate.h"
#include "sources/live_node.h"

namespace gpuward::fleet {
namespace {

std::vector<std::string> names_of_this_hub(const HubConfig& config, const Listener& listener) {
  std::vector<std::string> names{"localhost", "127.0.0.1", "::1"};
  const std::string host = read_host_name("").value_or("localhost");
  add_once(names, host);
  add_once(names, listener.host);
  if (const auto url = parse_url(config.url.value_or(""))) add_once(names, url->server.host);
  const addrinfo hints{.ai_flags = AI_CANONNAME};
  if (addrinfo* found = nullptr; ::getaddrinfo(host.c_str(), nullptr, &hints, &found) == 0) {
    if (found->ai_canonname != nullptr) add_once(names, std::string(found->ai_canonname));
    ::freeaddrinfo(found);
  }
  return names;
}

Result<void> write_text(const std::string& path, const std::string& text) {
  const auto written = replace_file(path, [&](int fd) { return write_all(fd, text); });
  return written ? written : fail("{}: {}", path, written.error().message);
}

}  // namespace

Result<Listener> choose_listener(const HubConfig& config, bool has_users) {
  const std::string address = config.listen.value_or(fmt::format("{}:{}", has_users ? "" : "127.0.0.1", kHubPort));
  const auto parts = parse_host_port(address);
  if (!parts) return fail("cannot listen on {}: {}", address, parts.error().message);
  const bool is_local = is_loopback(parts->host);
  if (!is_local && !has_users) {
    return fail(
        "will not listen on {} with no credentials set up; first run: gpuward hub token add NAME --role operator",
        address);
  }
  const bool is_everywhere = parts->host.empty() || parts->host == "0.0.0.0" || parts->host == "::";
  return Listener{address, is_everywhere ? read_host_name("").value_or("localhost") : parts->host, is_local};
}

Result<std::shared_ptr<TlsIdentity>> choose_identity(const HubSettings& settings, const Listener& listener) {
  const HubConfig& config = settings.config;
  if (config.tls_certificate && config.tls_key) return load_tls_identity(*config.tls_certificate, *config.tls_key);
  if (listener.is_local) return nullptr;
  const std::string certificate = settings.state_dir + "/hub.crt";
  const std::string key = settings.state_dir + "/hub.key";
  if (!path_exists(certificate)) {
    const std::vector<std::string> names = names_of_this_hub(config, listener);
    // The key comes first, so that a certificate is never found without it.
    const auto made = make_self_signed(names).and_then([&](const KeyPair& pair) {
      return write_text(key, pair.key).and_then([&] { return write_text(certificate, pair.certificate); });
    });
    if (!made) return fail(made.error());
    ::chmod(certificate.c_str(), 0644);
    journal("made {} for {}; the agents need it as their ca_file", certificate, join(names, ", "));
  }
  return load_tls_identity(certificate, key);
}

}  // namespace gpuward::fleet
