#include "hub/front_door.h"

#include <algorithm>

#include "base/address.h"
#include "base/hash.h"
#include "base/text.h"
#include "base/url_escaping.h"
#include "hub/joining.h"
#include "hub/route.h"
#include "hub/web_files.h"

namespace gpuward::fleet {
namespace {

constexpr std::size_t kLargestRequest = 4 << 10;

HttpResponse serve_file(const WebFile& file, const HttpRequest& request) {
  const std::string tag = fmt::format("\"{:x}\"", stable_hash(file.body));
  const bool is_cached = request.header("if-none-match") == tag;
  return {.status = is_cached ? 304U : 200U,
          .body = std::string(is_cached ? "" : file.body),
          .content_type = std::string(file.content_type),
          .headers = {{"ETag", tag},
                      {"Cache-Control", "no-cache"},
                      {"Referrer-Policy", "same-origin"},
                      {"Content-Security-Policy",
                       "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'; base-uri 'none'; "
                       "form-action 'none'"}}};
}

// What stands for the braces, if the path fits.
Text match(std::string_view pattern, std::string_view path) {
  const std::size_t open = pattern.find('{');
  if (open == std::string_view::npos) return pattern == path ? Text("") : std::nullopt;
  if (!take(path, pattern.substr(0, open))) return std::nullopt;
  const std::string_view subject = path.substr(0, path.find('/'));
  if (subject.empty() || path.substr(subject.size()) != pattern.substr(pattern.find('}') + 1)) return std::nullopt;
  return url_unescaped(subject);
}

// Another site can point its own name at 127.0.0.1, and a proxy on this machine can bring anyone here.
bool is_from_this_machine(const HttpRequest& request) {
  const auto host = parse_host_port(request.header("host"), kHubPort);
  return host && is_loopback(host->host) && request.header("x-forwarded-for").empty() &&
         request.header("forwarded").empty() && request.header("x-real-ip").empty();
}

bool is_json(std::string_view content_type) {
  return to_lower(trim(content_type.substr(0, content_type.find(';')))) == "application/json";
}

}  // namespace

std::size_t FrontDoor::largest_body(const HttpRequest& request) {
  return request.path == kReportRoute && request.method == "POST" ? intake_.admit(request) : kLargestRequest;
}

HttpResponse FrontDoor::answer(const HttpRequest& request) {
  if (request.path == kReportRoute && request.method == "POST") return intake_.answer(request);
  if (request.method == "GET") {
    if (request.path == "/healthz") return hub_.database().problem() ? database_refusal() : HttpResponse{200, "ok\n"};
    if (request.path == fmt::format("{}/openapi.json", kApiRoot)) {
      static const std::string description = describe_api();
      return json_answer(description);
    }
    const std::span<const WebFile> files = web_files();
    if (const auto file = std::ranges::find(files, request.path, &WebFile::path); file != files.end())
      return serve_file(*file, request);
  }
  // A script makes a token and uses it at once, sooner than the hub looks at its database.
  const std::string_view secret = request.bearer_token();
  const bool may_be_new = secret.starts_with("gpuward_") && hub_.keyring().token(secret, unix_time_now()) == nullptr;
  if (!may_be_new || hub_.database().problem() || !second_looks_.spend(1, steady_seconds())) return answer_api(request);
  return {.later = [this, request](const HttpResponse::Reply& reply) {
    hub_.database().once_current([this, request, reply] { pass_on(answer_api(request), reply); });
  }};
}

HttpResponse FrontDoor::answer_api(const HttpRequest& request) {
  if (request.path == kJoinRoute && request.method == "POST") return answer_joining(hub_, request);
  std::string_view path = request.path;
  const bool is_api = take(path, kApiRoot);
  const auto fits = [&](const Route& route) { return is_api && match(route.path, path); };
  const Routes& routes = all_routes();
  const auto route =
      std::ranges::find_if(routes, [&](const Route& each) { return each.method == request.method && fits(each); });
  if (route == routes.end()) {
    return std::ranges::any_of(routes, fits)
               ? refusal(405, "that route does not take this method")
               : refusal(404, fmt::format("there is no such route; see {}/openapi.json", kApiRoot));
  }

  auto caller = caller_of(request);
  if (!caller)
    return refusal(401, "this needs a viewer's or an operator's token: gpuward hub token add NAME --role viewer");
  if (caller->role < route->role) return refusal(403, fmt::format("this needs the role {}", name_of(route->role)));
  if (request.method != "GET" && is_from_another_site(request)) return refusal(403, "another site may not act here");
  if (!route->request.empty() && !is_json(request.header("content-type")))
    return refusal(415, "the body must be application/json");
  auto query = Query::read(request.query, route->parameters);
  if (!query) return refusal(400, query.error().message);
  return route->handle(
      {hub_, request, std::move(*caller), *match(route->path, path), std::move(*query), precise_time_now()});
}

std::optional<Session> FrontDoor::caller_of(const HttpRequest& request) const {
  const bool is_simulated = hub_.settings().is_simulated;
  const Token* token = hub_.keyring().token(request.bearer_token(), unix_time_now());
  if (token != nullptr && token->role != Role::join)
    return Session{token->name, token->role, true, is_simulated, GPUWARD_VERSION};
  if (!is_local_ || hub_.keyring().has_users() || !is_from_this_machine(request)) return std::nullopt;
  return Session{"local", is_simulated ? Role::operator_ : Role::viewer, false, is_simulated, GPUWARD_VERSION};
}

// A browser sends no token unasked, so this matters most where none is needed.
bool FrontDoor::is_from_another_site(const HttpRequest& request) const {
  const std::string_view site = request.header("sec-fetch-site");
  if (!site.empty()) return site != "same-origin";
  const std::string_view origin = request.header("origin");
  const auto authority = after(origin, "://");
  const auto own_url = parse_url(hub_.settings().config.url.value_or(""));
  return !origin.empty() && authority != request.header("host") && !(own_url && authority == own_url->authority);
}

}  // namespace gpuward::fleet
