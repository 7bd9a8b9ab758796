#pragma once

#include <string>
#include <vector>

#include "cli/command.h"
#include "codec/fleet_codec.h"
#include "config/hub_config.h"
#include "net/http_connection.h"

namespace gpuward {

struct HubOptions {
  std::string urls;
  std::string token_file;
  std::string ca_file;

  // `others`, and then these. `help` is that of --hub.
  std::vector<Option> after(std::vector<Option> others, std::string help);
  [[nodiscard]] bool are_given() const { return !(urls + token_file + ca_file).empty(); }
};

// A path under /api/v1, and its query.
class ApiPath {
 public:
  explicit ApiPath(std::string_view list) : text_(list) {}
  ApiPath(std::string_view list, std::string_view item, std::string_view part = "");

  // What is absent is left out.
  ApiPath& with(std::string_view name, const Text& value);
  ApiPath& with(std::string_view name, Number value);

  [[nodiscard]] const std::string& text() const { return text_; }

 private:
  std::string text_;
};

// Asks the first hub that answers, and stays with it.
class HubClient {
 public:
  // It connects to nothing yet, so its errors are the user's.
  static Result<HubClient> open(const HubOptions& options, const UplinkConfig& uplink, Seconds timeout);

  // Nothing if the hub has no such thing.
  template <class T>
  Result<std::optional<T>> find(const ApiPath& path) {
    const auto body = fetch(path);
    if (!body) return fail(body.error());
    if (!*body) return std::nullopt;
    auto value = fleet::decode<T>(**body);
    if (!value) return fail("{} does not answer as a gpuward hub does: {}", url(), value.error().message);
    return std::move(*value);
  }

  template <class T>
  Result<T> get(const ApiPath& path) {
    auto found = find<T>(path);
    if (!found) return fail(found.error());
    if (!*found) return fail("{} has no /api/v1/{}; is it a gpuward hub?", url(), path.text());
    return std::move(**found);
  }

  [[nodiscard]] const std::string& url() const { return hubs_[current_].url; }

 private:
  struct Hub {
    std::string url;
    std::string prefix;  // of its paths, behind a proxy
    HttpConnection connection;
  };

  HubClient() = default;
  Result<Text> fetch(const ApiPath& path);
  [[nodiscard]] Result<Text> read(HttpAnswer answer) const;

  std::vector<Hub> hubs_;
  std::size_t current_ = 0;
  Text token_;
  Seconds timeout_{};
};

// Gives `work` a client for those hubs, and returns the exit status.
int with_hub(const HubOptions& options, const CommonOptions& common, const std::function<int(HubClient&)>& work);

}  // namespace gpuward
