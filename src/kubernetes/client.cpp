#include "kubernetes/client.h"

#include <cmath>
#include <thread>

#include "base/text.h"
#include "base/url_escaping.h"
#include "formats/json_access.h"
#include "net/http_connection.h"

namespace gpuward::k8s {
namespace {

using json_access::at;
using json_access::Json;
using json_access::text;

struct VerbNames {
  std::string_view in_rbac;
  const char* method;
};
constexpr auto kVerbs = std::to_array<VerbNames>({{"get", "GET"},
                                                  {"list", "GET"},
                                                  {"watch", "GET"},
                                                  {"create", "POST"},
                                                  {"update", "PUT"},
                                                  {"patch", "PATCH"},
                                                  {"delete", "DELETE"}});

Error cannot(const Request& request, std::string_view why) {
  return {fmt::format("cannot {} {}: {}", kVerbs.at(static_cast<std::size_t>(request.verb)).in_rbac,
                      request.target.describe(), why)};
}

HttpCall as_call(const Request& request, const Credentials& credentials, const Proof& proof) {
  std::string_view prefix = credentials.server.target;  // such as Rancher's /k8s/clusters/ID
  if (prefix.ends_with('/')) prefix.remove_suffix(1);
  HttpCall call{
      .method = kVerbs.at(static_cast<std::size_t>(request.verb)).method,
      .target = fmt::format("{}{}{}{}", prefix, request.target.path(), request.query.empty() ? "" : "?", request.query),
      .headers = credentials.impersonation,
      .body = request.body,
      .largest_answer = 256 << 20,
      .on_body = request.on_body};
  call.headers.emplace_back("Accept", "application/json");
  if (!proof.token.empty()) call.headers.emplace_back("Authorization", "Bearer " + proof.token);
  if (!call.body.empty()) {
    call.headers.emplace_back(
        "Content-Type", request.verb == Verb::patch ? "application/strategic-merge-patch+json" : "application/json");
  }
  return call;
}

// Clients that were refused together should not come back together.
Seconds spread(Seconds pause) {
  return pause * (1 + 0.25 * std::fmod(steady_seconds() * 1000, 1.0));
}

// Nothing if asking again soon is of no use. A disruption budget says 429 too, and can for hours.
std::optional<Seconds> pause_before_retry(const HttpAnswer& answer, int attempt) {
  const bool is_overloaded = answer.status == 429 || (answer.status >= 500 && answer.retry_after);
  if (!is_overloaded || contains(answer.body, "DisruptionBudget")) return std::nullopt;
  return spread(std::max(answer.retry_after.value_or(Seconds(0)), Seconds(std::ldexp(0.1, attempt))));
}

// The list's own metadata, without the cost of a tree for its items. Custom resources have it after them.
std::string continuation_of(std::string_view page) {
  constexpr std::string_view kKey = R"("metadata":{)";
  const bool is_first = page.starts_with(R"({"kind":)");
  const std::size_t start = is_first ? page.find(kKey) : page.rfind(kKey);
  if (start != std::string_view::npos && (is_first ? start < page.find(R"("items":)") : page.ends_with("}}\n"))) {
    const std::string_view rest = page.substr(start + kKey.size() - 1);
    const Json metadata = json_access::parse(rest.substr(0, rest.find('}') + 1));
    if (metadata.is_object()) return text(at(metadata, "continue"));
  }
  return text(at(json_access::parse(page), "metadata", "continue"));
}

std::string query_of(const Selectors& selectors) {
  std::string query = fmt::format("limit={}", selectors.page_size);
  if (!selectors.labels.empty()) query += "&labelSelector=" + url_escaped(selectors.labels);
  if (!selectors.fields.empty()) query += "&fieldSelector=" + url_escaped(selectors.fields);
  return query;
}

}  // namespace

std::string Answer::message() const {
  constexpr std::size_t kLongest = 500;
  const std::string said = text(at(json_access::parse(body), "message"));
  return said.empty() ? fmt::format("status {}", status) : printable(said.substr(0, kLongest));
}

Client::Client(Credentials credentials, Seconds timeout) : credentials_(std::move(credentials)), timeout_(timeout) {}
Client::Client(Client&& other) noexcept = default;
Client& Client::operator=(Client&& other) noexcept = default;
Client::~Client() = default;

Result<Client> Client::open(const Access& access) {
  return find_credentials(access).map([&](Credentials found) { return Client(std::move(found), access.timeout); });
}

Result<HttpCall> Client::prepare(const Request& request, bool was_refused) {
  if (!proof_ || was_refused || precise_time_now() >= proof_->expires_at.value_or(HUGE_VAL)) {
    auto proof = current_proof(credentials_);
    if (!proof) return fail(proof.error());
    if (!proof_ || proof_->certificate != proof->certificate) {
      connection_ = std::make_unique<HttpConnection>(HttpRoute{credentials_.server, credentials_.proxy,
                                                               credentials_.server_name, credentials_.authority,
                                                               credentials_.verifies, proof->certificate, proof->key});
    }
    return as_call(request, credentials_, proof_.emplace(std::move(*proof)));
  }
  return as_call(request, credentials_, *proof_);
}

Result<Answer> Client::send(const Request& request) {
  const Deadline patience = deadline_in(2 * timeout_);
  const bool can_renew = credentials_.plugin || !credentials_.token_file.empty();
  bool was_refused = false;
  for (int attempt = 0;; ++attempt) {
    const auto call = prepare(request, was_refused);
    if (!call) return fail(cannot(request, call.error().message));
    auto answer = connection_->exchange(*call, timeout_ + request.extra_time);
    if (!answer) {
      return fail(cannot(
          request, fmt::format("the API server at {}: {}", credentials_.server.authority, answer.error().message)));
    }
    if (answer->status == 401 && can_renew && !std::exchange(was_refused, true)) continue;
    const auto pause = pause_before_retry(*answer, attempt);
    if (!pause || *pause > time_left(patience)) return Answer{answer->status, std::move(answer->body)};
    std::this_thread::sleep_for(*pause);
  }
}

Error Client::explain(const Request& request, const Answer& refusal) const {
  if (refusal.status == 401)
    return cannot(request, fmt::format("the credentials from {} have expired, or are wrong", credentials_.origin));
  if (refusal.status == 429) return cannot(request, "the API server is overloaded: " + refusal.message());
  return cannot(request, refusal.message());
}

Result<Json> Client::read(const Request& request, const Answer& answer) const {
  if (!answer.is_ok()) return fail(explain(request, answer));
  Json object = json_access::parse(answer.body);
  if (!object.is_object()) return fail(cannot(request, "the answer is not an API server's"));
  return object;
}

Result<Json> Client::call(const Request& request) {
  return send(request).and_then([&](const Answer& answer) { return read(request, answer); });
}

Result<std::optional<Json>> Client::find(const Target& target) {
  const Request request{Verb::get, target};
  const auto answer = send(request);
  if (!answer) return fail(answer.error());
  if (answer->status == 404) return std::optional<Json>();
  return read(request, *answer).map([](Json object) { return std::optional<Json>(std::move(object)); });
}

Result<bool> Client::list_pages(const Target& target, const Selectors& selectors,
                                const std::function<Result<void>(std::string_view page)>& on_page) {
  Request request{Verb::list, target, "", query_of(selectors) + (selectors.from_cache ? "&resourceVersion=0" : "")};
  while (true) {
    const auto answer = send(request);
    if (!answer) return fail(answer.error());
    if (answer->status == 404) return false;
    if (!answer->is_ok()) return fail(explain(request, *answer));
    if (const auto taken = on_page(answer->body); !taken) return fail(cannot(request, taken.error().message));
    const std::string next = continuation_of(answer->body);
    if (next.empty() || (selectors.has_enough && selectors.has_enough())) return true;
    std::string query = query_of(selectors) + "&continue=" + url_escaped(next);
    if (query == request.query) return fail(cannot(request, "the server gives the same page again"));
    request.query = std::move(query);
  }
}

Result<bool> Client::list(const Target& target, const Selectors& selectors,
                          const std::function<void(const Json& item)>& on_item) {
  return list_pages(target, selectors, [&](std::string_view page) -> Result<void> {
    const Json list = json_access::parse(page);
    if (!list.is_object() || !list.contains("items")) return fail("the answer is not an API server's");
    for (const Json& item : at(list, "items")) on_item(item);
    return {};
  });
}

Result<void> Client::watch(const Target& target, Seconds length, const std::function<bool(const Json&)>& on_object) {
  std::string pending;
  std::optional<Answer> refusal;
  const auto on_body = [&](std::string_view piece) {
    pending += piece;
    for (std::size_t end = 0; (end = pending.find('\n')) != std::string::npos; pending.erase(0, end + 1)) {
      const Json event = json_access::parse(std::string_view(pending).substr(0, end));
      const std::string type = text(at(event, "type"));
      if (type == "ERROR") refusal = {500, json_access::dump(at(event, "object"))};
      if ((type != "ADDED" && type != "MODIFIED") || !on_object(at(event, "object"))) return false;
    }
    return true;
  };
  // From the cache as it is: waiting for it to be current can time out on a quiet cluster with an older etcd.
  const Request request{.verb = Verb::watch,
                        .target = {target.resource, target.name_space},
                        .query = fmt::format("watch=1&resourceVersion=0&timeoutSeconds={:.0f}&fieldSelector={}",
                                             length.count(), url_escaped("metadata.name=" + target.name)),
                        .on_body = on_body,
                        .extra_time = length};
  return send(request).and_then([&](const Answer& answer) {
    return answer.is_ok() && !refusal ? Result<void>() : fail(explain(request, refusal.value_or(answer)));
  });
}

Result<void> Client::modify(const Target& target, const std::function<Result<Json>(const Json& object)>& make_patch) {
  constexpr int kMostAttempts = 6;
  for (int attempt = 1;; ++attempt) {
    const auto object = call({Verb::get, {target.resource, target.name_space, target.name}});
    if (!object) return fail(object.error());
    auto patch = make_patch(*object);
    if (!patch || patch->is_null()) return patch.map([](const Json& /*none*/) {});
    (*patch)["metadata"]["resourceVersion"] = at(*object, "metadata", "resourceVersion");
    const Request request{Verb::patch, target, json_access::dump(*patch)};
    const auto answer = send(request);
    if (!answer) return fail(answer.error());
    if (answer->is_ok()) return {};
    if (answer->status != 409 || attempt == kMostAttempts) return fail(explain(request, *answer));
    std::this_thread::sleep_for(spread(Seconds(std::ldexp(0.005, attempt))));
  }
}

}  // namespace gpuward::k8s
