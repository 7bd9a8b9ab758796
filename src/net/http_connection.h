#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/address.h"
#include "base/time.h"

namespace gpuward {

// Certificates and keys are PEM.
struct HttpRoute {
  Url server;
  std::optional<Url> proxy;  // a plain one that takes CONNECT
  std::string server_name;   // in its certificate, if not the host
  std::string authority;     // empty for the system's
  bool verifies = true;
  std::string certificate;
  std::string key;
};

struct HttpCall {
  std::string method = "GET";
  std::string target;
  std::vector<std::pair<std::string, std::string>> headers;
  std::string body;
  std::size_t largest_answer = 16 << 20;

  // Gets the body of a 200 piece by piece, in place of the answer, until it returns false.
  std::function<bool(std::string_view)> on_body;
};

struct HttpAnswer {
  unsigned status = 0;
  std::string body;
  std::optional<Seconds> retry_after;
};

// Connects when it is first used, and again if the server has hung up.
class HttpConnection {
 public:
  explicit HttpConnection(HttpRoute route);

  // Looking up a name can take longer than `timeout`.
  Result<HttpAnswer> exchange(const HttpCall& call, Seconds timeout);

  struct State;

 private:
  HttpRoute route_;
  std::shared_ptr<State> state_;
};

}  // namespace gpuward
