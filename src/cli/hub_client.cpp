#include "cli/hub_client.h"

#include <algorithm>

#include "base/environment.h"
#include "base/lists.h"
#include "base/text.h"
#include "base/url_escaping.h"
#include "cli/console.h"
#include "cli/settings.h"
#include "model/uplink.h"
#include "sources/text_decoding.h"

namespace gpuward {
namespace {

Result<Text> token_of(const HubOptions& options) {
  Text token = environment_variable("GPUWARD_HUB_TOKEN");
  const std::string place = options.token_file.empty() ? "GPUWARD_HUB_TOKEN" : "--token-file " + options.token_file;
  if (!options.token_file.empty()) {
    const auto text = read_text_file(options.token_file);
    if (!text) return fail("--token-file {}", text.error().message);
    token = *text;
  }
  if (!token) return token;
  const std::string_view word = trim(*token);
  if (word.empty() || std::ranges::any_of(word, [](char c) { return c <= ' ' || c > '~'; }))
    return fail("{} must hold one token, and nothing else", place);
  return std::string(word);
}

Result<std::string> authority_of(const HubOptions& options, const UplinkConfig& uplink) {
  const std::string file = options.ca_file.empty() ? uplink.ca_file.value_or("") : options.ca_file;
  if (file.empty()) return "";
  auto text = read_text_file(file);
  if (!text) return text;
  // With none, the system's authorities would be trusted in its place.
  if (!contains(*text, "-----BEGIN")) return fail("{} holds no PEM certificate", file);
  return text;
}

std::string refusal_in(const HttpAnswer& answer) {
  constexpr std::size_t kLongest = 300;
  const auto refusal = fleet::decode<fleet::Refusal>(answer.body);
  return refusal && !refusal->error.empty() ? refusal->error.substr(0, kLongest)
                                            : fmt::format("HTTP status {}", answer.status);
}

std::string with_advice(const Error& error) {
  if (contains(error.message, "certificate verify failed"))
    return error.message + " (--ca-file takes the hub's certificate, or its authority's)";
  if (contains(error.message, "wrong version number")) return "it does not speak TLS there (try http://)";
  return error.message;
}

}  // namespace

std::vector<Option> HubOptions::after(std::vector<Option> others, std::string help) {
  append(others, {{"--hub", &urls, std::move(help), "URL"},
                  {"--token-file", &token_file, "The hub's token is here, and not in GPUWARD_HUB_TOKEN", "FILE"},
                  {"--ca-file", &ca_file, "Trust this certificate for the hub, and not [uplink] ca_file", "FILE"}});
  return others;
}

ApiPath::ApiPath(std::string_view list, std::string_view item, std::string_view part)
    : text_(fmt::format("{}/{}{}{}", list, url_escaped(item), part.empty() ? "" : "/", part)) {}

ApiPath& ApiPath::with(std::string_view name, const Text& value) {
  if (value) text_ += fmt::format("{}{}={}", contains(text_, "?") ? '&' : '?', name, url_escaped(*value));
  return *this;
}

ApiPath& ApiPath::with(std::string_view name, Number value) {
  return with(name, value ? Text(std::to_string(*value)) : std::nullopt);
}

Result<HubClient> HubClient::open(const HubOptions& options, const UplinkConfig& uplink, Seconds timeout) {
  if (options.urls.empty()) return fail("--token-file and --ca-file go with --hub URL");
  const auto token = token_of(options);
  if (!token) return fail(token.error());
  HubClient client;
  client.token_ = *token;
  client.timeout_ = timeout;
  for (const std::string_view item : split(options.urls, ',')) {
    std::string url(trim(item));
    while (url.ends_with('/')) url.pop_back();
    // It is not quoted, since it may hold a password.
    const auto server = check_hub_url(url).and_then([&] { return parse_url(url); });
    if (!server) return fail("the hub's URL: {}", server.error().message);
    if (url.find_first_of("?#") != std::string::npos) return fail("the hub's URL must have no ? or # in it");
    const auto authority = server->tls ? authority_of(options, uplink) : "";
    if (!authority) return fail(authority.error());
    client.hubs_.push_back({url, server->target == "/" ? "" : server->target,
                            HttpConnection({.server = *server, .authority = *authority})});
  }
  return client;
}

Result<Text> HubClient::fetch(const ApiPath& path) {
  HttpCall call{.largest_answer = 64 << 20};
  if (token_) call.headers.emplace_back("Authorization", "Bearer " + *token_);
  std::vector<std::string> failures;
  for (; failures.size() < hubs_.size(); current_ = (current_ + 1) % hubs_.size()) {
    Hub& hub = hubs_[current_];
    call.target = fmt::format("{}/api/v1/{}", hub.prefix, path.text());
    auto answer = hub.connection.exchange(call, timeout_);
    if (answer && answer->status < 500 && answer->status != 429) return read(std::move(*answer));
    failures.push_back(fmt::format("{}: {}", hub.url, answer ? refusal_in(*answer) : with_advice(answer.error())));
  }
  return fail("no hub answers: {}", join(failures, "; "));
}

Result<Text> HubClient::read(HttpAnswer answer) const {
  if (answer.status == 200) return std::move(answer.body);
  if (answer.status == 404) return std::nullopt;
  if (answer.status != 401) return fail("{} refuses: {}", url(), refusal_in(answer));
  if (token_) return fail("{} does not take that token: it is wrong, revoked, expired, or only for joining", url());
  return fail("{} needs a viewer's or an operator's token, in GPUWARD_HUB_TOKEN or --token-file", url());
}

int with_hub(const HubOptions& options, const CommonOptions& common, const std::function<int(HubClient&)>& work) {
  auto client = load_config(common).and_then(
      [&](const Config& config) { return HubClient::open(options, config.uplink, config.timeout); });
  return client ? work(*client) : usage_error(client.error().message);
}

}  // namespace gpuward
