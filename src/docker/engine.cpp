#include "docker/engine.h"

#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "net/http.h"

namespace gpuward::docker {

namespace {

constexpr unsigned kFirstFailure = 400;
constexpr unsigned kNotFound = 404;

tl::unexpected<Error> refusal(unsigned status, std::string_view body) {
  constexpr std::size_t kLongest = 600;
  const std::string message = parse_message(body).value_or(std::string(trim(body)));
  return fail("Docker answers {}: {}", status, printable(message.substr(0, kLongest)));
}

}  // namespace

Text find_socket(const Text& configured, const std::string& root) {
  if (configured) return configured->empty() ? std::nullopt : configured;
  if (const Text host = environment_variable("DOCKER_HOST"); host && host->starts_with("unix://"))
    return host->substr(std::string_view("unix://").size());
  // systemd holds the socket of a daemon that has been stopped, and would start it for whoever connects.
  return path_exists(root + "/run/docker.pid") ? Text(root + "/run/docker.sock") : std::nullopt;
}

tl::unexpected<Error> Engine::silent(const Error& cause) {
  api_version_.clear();  // the daemon may come back upgraded
  return fail("Docker at {} does not answer: {}", socket_, cause.message);
}

Result<std::string> Engine::versioned(const std::string& path) {
  if (api_version_.empty()) {
    const auto answer = ask_socket(socket_, {.path = "/version"}, timeout_);
    if (!answer) return silent(answer.error());
    const auto version = choose_api_version(answer->body);
    if (!version) return fail(version.error());
    api_version_ = *version;
  }
  return fmt::format("/v{}{}", api_version_, path);
}

Result<Text> Engine::call(const std::string& method, const std::string& path, const std::string& body,
                          Seconds longer_by) {
  has_answered_ = false;
  const bool is_a_guess = !api_version_.empty();
  const auto target = versioned(path);
  if (!target) return fail(target.error());
  auto answer = ask_socket(socket_, {.method = method, .path = *target, .body = body}, timeout_ + longer_by);
  if (!answer) return silent(answer.error());
  has_answered_ = true;
  if (answer->status == kNotFound && method != "POST") return std::nullopt;
  if (answer->status < kFirstFailure) return std::move(answer->body);
  api_version_.clear();
  // So it answers a version that it does not speak, and nothing has been done.
  if (is_a_guess && answer->status == kFirstFailure) return call(method, path, body, longer_by);
  return refusal(answer->status, answer->body);
}

Result<HttpStream> Engine::open(HttpStream::Request request) {
  const auto target = versioned(request.target);
  if (!target) return fail(target.error());
  request.target = *target;
  auto opened = HttpStream::open(socket_, request, timeout_);
  if (!opened) return silent(opened.error());
  return opened;
}

Result<void> Engine::expect_success(HttpStream& stream) {
  const auto status = stream.read_head();
  if (!status) return silent(status.error());
  if (*status < kFirstFailure) return {};
  return refusal(*status, stream.read_rest().value_or(""));
}

Result<HttpStream> Engine::stream(HttpStream::Request request) {
  auto opened = open(std::move(request));
  if (const auto begun = opened ? expect_success(*opened) : Result<void>(); !begun) return fail(begun.error());
  return opened;
}

Result<std::vector<std::string>> Engine::running_ids() {
  return call("GET", "/containers/json").and_then([](const Text& body) {
    return parse_container_ids(body.value_or(""));
  });
}

Result<std::optional<Container>> Engine::inspect(const std::string& id) {
  return call("GET", fmt::format("/containers/{}/json", id))
      .and_then([](const Text& body) -> Result<std::optional<Container>> {
        if (!body) return std::nullopt;
        return parse_container(*body);
      });
}

Result<std::vector<LifeEvent>> Engine::starts_and_ends(double since, double until) {
  // {"type":["container"],"event":["start","die"]}
  constexpr std::string_view kFilter = "%7B%22type%22:[%22container%22],%22event%22:[%22start%22,%22die%22]%7D";
  return call("GET", fmt::format("/events?since={:.6f}&until={:.6f}&filters={}", since, until, kFilter))
      .map([](const Text& body) { return parse_events(body.value_or("")); });
}

}  // namespace gpuward::docker
