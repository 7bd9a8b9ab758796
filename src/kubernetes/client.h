#pragma once

#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"
#include "base/time.h"
#include "kubernetes/credentials.h"
#include "kubernetes/resource.h"

namespace gpuward {
class HttpConnection;
struct HttpCall;
}  // namespace gpuward

namespace gpuward::k8s {

enum class Verb { get, list, watch, create, update, patch, remove };

struct Request {
  Verb verb = Verb::get;
  Target target;
  std::string body;   // JSON; for a patch, a strategic merge patch
  std::string query;  // escaped already

  // For an answer that is streamed.
  std::function<bool(std::string_view piece)> on_body;
  Seconds extra_time{0};
};

// Whatever the API server said, refusals too.
struct Answer {
  unsigned status = 0;
  std::string body;

  [[nodiscard]] bool is_ok() const { return status / 100 == 2; }
  [[nodiscard]] std::string message() const;  // of a refusal
};

struct Selectors {
  std::string labels;
  std::string fields;
  bool from_cache = false;  // may be a moment old, and spares etcd
  std::size_t page_size = 500;
  std::function<bool()> has_enough;  // asked after each page
};

// Calls block, each for a bounded time, and every error names the verb and the resource. It keeps its connection, so
// it must not be used on both sides of a fork.
class Client {
 public:
  // Reads the credentials; nothing is sent yet.
  static Result<Client> open(const Access& access);
  Client(Client&& other) noexcept;
  Client& operator=(Client&& other) noexcept;
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client();

  // Fails only where there is no answer. Waits out a 429 that asks for it, and renews a token that was refused.
  Result<Answer> send(const Request& request);

  // These fail on any refusal, but `find` gives nothing for an object, or a kind of object, that does not exist.
  Result<nlohmann::json> call(const Request& request);
  Result<std::optional<nlohmann::json>> find(const Target& target);

  // Each page is a list as the server sent it: its items lack `kind`. False if the cluster has no such kind.
  Result<bool> list_pages(const Target& target, const Selectors& selectors,
                          const std::function<Result<void>(std::string_view page)>& on_page);
  Result<bool> list(const Target& target, const Selectors& selectors,
                    const std::function<void(const nlohmann::json& item)>& on_item);

  // Shows one object as it is, and after each change, until `length` has passed or `on_object` returns false.
  Result<void> watch(const Target& target, Seconds length, const std::function<bool(const nlohmann::json&)>& on_object);

  // Applies the patch that `make_patch` gives for the object as it is, and starts again if it changes meanwhile. A
  // null patch changes nothing.
  Result<void> modify(const Target& target,
                      const std::function<Result<nlohmann::json>(const nlohmann::json& object)>& make_patch);

  [[nodiscard]] Error explain(const Request& request, const Answer& refusal) const;
  [[nodiscard]] const Credentials& credentials() const { return credentials_; }

 private:
  Client(Credentials credentials, Seconds timeout);
  Result<HttpCall> prepare(const Request& request, bool was_refused);
  [[nodiscard]] Result<nlohmann::json> read(const Request& request, const Answer& answer) const;

  Credentials credentials_;
  Seconds timeout_;
  std::optional<Proof> proof_;
  std::unique_ptr<HttpConnection> connection_;
};

}  // namespace gpuward::k8s
