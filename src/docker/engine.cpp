#include "docker/engine.h"

#include "base/text.h"
#include "net/http.h"

namespace gpuward::docker {

Result<Text> Engine::get(const std::string& path) {
  constexpr unsigned kNotFound = 404;
  const auto ask = [&](const std::string& target) -> Result<HttpResponse> {
    auto answer = ask_socket(socket_, {.path = target}, timeout_);
    if (!answer) return fail("Docker at {} does not answer: {}", socket_, answer.error().message);
    if (answer->status != 200 && answer->status != kNotFound) {
      return fail("Docker at {} answers {} with {}: {}", socket_, target.substr(0, target.find('?')), answer->status,
                  printable(trim(answer->body).substr(0, 200)));
    }
    return answer;
  };
  if (api_version_.empty()) {
    const auto version =
        ask("/version").and_then([](const HttpResponse& answer) { return choose_api_version(answer.body); });
    if (!version) return fail(version.error());
    api_version_ = *version;
  }
  auto answer = ask(fmt::format("/v{}{}", api_version_, path));
  if (!answer) {
    api_version_.clear();  // the daemon may have been upgraded
    return fail(answer.error());
  }
  return answer->status == kNotFound ? Text() : std::move(answer->body);
}

Result<std::vector<std::string>> Engine::running_ids() {
  return get("/containers/json").and_then([](const Text& body) { return parse_container_ids(body.value_or("")); });
}

Result<std::optional<Container>> Engine::inspect(const std::string& id) {
  return get(fmt::format("/containers/{}/json", id)).and_then([](const Text& body) -> Result<std::optional<Container>> {
    if (!body) return std::nullopt;
    return parse_container(*body);
  });
}

Result<std::vector<LifeEvent>> Engine::starts_and_ends(double since, double until) {
  // {"type":["container"],"event":["start","die"]}
  constexpr std::string_view kFilter = "%7B%22type%22:[%22container%22],%22event%22:[%22start%22,%22die%22]%7D";
  return get(fmt::format("/events?since={:.6f}&until={:.6f}&filters={}", since, until, kFilter))
      .map([](const Text& body) { return parse_events(body.value_or("")); });
}

}  // namespace gpuward::docker
